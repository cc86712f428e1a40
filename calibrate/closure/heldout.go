package closure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
)

// unlikely is the chance below which held-out points are not taken for uniform.
const unlikely = 0.001

// DesignPrior returns the prior that held-out points were drawn from, since
// ranks are uniform under that prior alone. The points have a column for each
// parameter with a range, and those parameters are all set free. The prior is
// flat on each one's scale, over the part of its range that the points cover.
// Uneven lists the parameters whose points are not spread as that prior says.
func DesignPrior(parameters []calibrate.Parameter, points *mat.Dense) (flat []calibrate.Parameter, uneven []string) {
	column := 0
	for _, p := range parameters {
		if p.Range != nil {
			values := mat.Col(nil, column, points)
			p.Prior, p.Fixed, p.Range = nil, nil, covered(p.Axis(), values)
			if u := inside(p.Axis(), values); uniformity(u) < unlikely {
				uneven = append(uneven, p.Name)
			}
			column++
		}
		flat = append(flat, p)
	}
	return flat, uneven
}

// inside returns the unit coordinates of the values that lie in the range.
func inside(axis design.Range, values []float64) (u []float64) {
	for _, v := range values {
		if v >= axis.Low && v <= axis.High {
			u = append(u, axis.ToUnit(v))
		}
	}
	return u
}

// covered moves in an edge of the range if the values keep further from it than
// chance allows. It then lies one mean spacing beyond the last value.
func covered(axis design.Range, values []float64) []float64 {
	edges, u := []float64{axis.Low, axis.High}, inside(axis, values)
	if len(u) < 2 || slices.Min(u) == slices.Max(u) {
		return edges
	}
	n, low, high := float64(len(u)), slices.Min(u), slices.Max(u)
	spacing := (high - low) / (n - 1)
	if math.Pow(1-low, n) < unlikely {
		edges[0] = axis.FromUnit(max(0, low-spacing))
	}
	if math.Pow(high, n) < unlikely {
		edges[1] = axis.FromUnit(min(1, high+spacing))
	}
	return edges
}
