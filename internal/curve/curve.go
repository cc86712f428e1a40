package curve

import (
	"fmt"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Curve is an output of one run, on that run's own grid.
type Curve struct {
	Name      string
	X, Values []float64
	// Errors is nil, or holds each value's statistical error: NaN if it has none.
	Errors []float64
}

// Curve returns the points as a curve, given the values and errors of all the names.
func (p Points) Curve(values, errors []float64) Curve {
	return Curve{Name: p.Group, X: p.X, Values: lists.Pick(values, p.Places), Errors: lists.Pick(errors, p.Places)}
}

// Check refuses what is no function of x. An x may come twice in a row, at a jump.
func (c Curve) Check() error {
	switch {
	case len(c.X) == 0 || len(c.X) != len(c.Values):
		return fmt.Errorf("the curve %s has %d values at %d x", c.Name, len(c.Values), len(c.X))
	case len(c.Errors) > 0 && len(c.Errors) != len(c.Values):
		return fmt.Errorf("the curve %s has %d errors for %d values", c.Name, len(c.Errors), len(c.Values))
	}
	first := make(map[float64]int, len(c.X))
	for i, x := range c.X {
		if !numeric.Finite(x) {
			return fmt.Errorf("point %d of the curve %s has no finite x", i+1, c.Name)
		} else if j, seen := first[x]; !seen {
			first[x] = i
		} else if i > j+1 {
			return fmt.Errorf("the curve %s comes back to x = %g at point %d, as if it were several curves", c.Name, x, i+1)
		}
	}
	return nil
}

// finitePart returns the grid without the missing values at its ends, where the
// curve has not begun or is over. It fails on a missing value between them.
func (c Curve) finitePart() (*Grid, error) {
	g := NewGrid(c.X)
	missing := func(i int) bool { return !numeric.Finite(c.Values[g.places[i]]) }
	from, to := 0, len(g.x)
	for from < to && missing(from) {
		from++
	}
	for from < to && missing(to-1) {
		to--
	}
	if from == to {
		return nil, fmt.Errorf("it gave no finite number for the curve %s", c.Name)
	}
	for i := from; i < to; i++ {
		if missing(i) {
			return nil, fmt.Errorf("it gave no finite number for %s", Name(c.Name, g.x[i]))
		}
	}
	g.x, g.u, g.places = g.x[from:to], g.u[from:to], g.places[from:to]
	return g, nil
}

// Reaches returns why the curve cannot be interpolated to all the x, or nil.
func (c Curve) Reaches(x []float64) error {
	g, err := c.finitePart()
	if err != nil || len(x) == 0 {
		return err
	}
	for _, end := range []float64{slices.Min(x), slices.Max(x)} {
		if low, high := g.Range(); !g.Covers(end) {
			return fmt.Errorf("it does not reach %s: the curve goes from %g to %g", Name(c.Name, end), low, high)
		}
	}
	return nil
}

// Resample returns the curve at the given x, with NaN where it does not reach,
// and the estimated error of each interpolation.
func (c Curve) Resample(x []float64) (at Curve, bias []float64) {
	unknown := slices.Repeat([]float64{math.NaN()}, len(x))
	at, bias = Curve{Name: c.Name, X: x, Values: unknown}, make([]float64, len(x))
	if len(c.Errors) > 0 {
		at.Errors = slices.Clone(unknown)
	}
	g, err := c.finitePart()
	for k := 0; k < len(x) && err == nil; k++ {
		if s, ok := g.At(x[k]); ok {
			if at.Values[k], bias[k] = s.Value(c.Values), s.Error(c.Values); at.Errors != nil {
				at.Errors[k] = s.Noise(c.Errors)
			}
		}
	}
	return at, bias
}
