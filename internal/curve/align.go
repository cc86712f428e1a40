package curve

import (
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
)

// maxPoints bounds a common grid. Finer curves are interpolated to that many points.
const maxPoints = 4000

// Aligned is one curve of many runs on one grid.
type Aligned struct {
	Names []string
	// Runs has the zero value for a run that was left out.
	Runs []Curve
	// Bias is the root mean square over the runs of the error of interpolation.
	Bias []float64
}

// Align interpolates a curve of each run to the points x, or to [commonGrid] if x is
// nil. Runs whose curve is the zero value are left out; the others must reach x.
func Align(name string, runs []Curve, x []float64) Aligned {
	if x == nil {
		x = commonGrid(runs)
	}
	a := Aligned{Names: lists.Map(x, func(x float64) string { return Name(name, x) }), Runs: make([]Curve, len(runs)), Bias: make([]float64, len(x))}
	biases := make([][]float64, len(runs))
	parallel.Each(len(runs), func(i int) {
		if runs[i].X != nil {
			a.Runs[i], biases[i] = runs[i].Resample(x)
		}
	})
	biases = slices.DeleteFunc(biases, func(bias []float64) bool { return bias == nil })
	for k := range a.Bias {
		for _, bias := range biases {
			a.Bias[k] += bias[k] * bias[k] / float64(len(biases))
		}
		a.Bias[k] = math.Sqrt(a.Bias[k])
	}
	return a
}

// commonGrid returns ascending, distinct x over the range that all the runs reach.
// If the runs agree on their nodes there, those are the grid. Otherwise it has as
// many nodes as the finest run, placed with the runs' mean density.
func commonGrid(runs []Curve) []float64 {
	var grids [][]float64
	low, high := math.Inf(-1), math.Inf(1)
	for _, c := range runs {
		if c.X == nil {
			continue
		}
		if g, err := c.finitePart(); err == nil {
			grids, low, high = append(grids, g.x), max(low, g.x[0]), min(high, g.x[len(g.x)-1])
		}
	}
	if grids == nil || low > high {
		return nil
	}
	within := func(x []float64) []float64 {
		return x[sort.SearchFloat64s(x, low):sort.SearchFloat64s(x, math.Nextafter(high, math.Inf(1)))]
	}
	n, shared := 2, true
	for _, x := range grids {
		n, shared = max(n, len(within(x))), shared && slices.Equal(within(x), within(grids[0]))
	}
	if shared && n <= maxPoints {
		return splitJumps(within(grids[0]))
	}
	return equidistribute(grids, low, high, min(n, maxPoints))
}

// splitJumps moves the two nodes of a jump a little apart, so that each has a name.
func splitJumps(x []float64) []float64 {
	const apart = 1e-6 // of the neighbouring step
	split := slices.Clone(x)
	for i := 1; i < len(x); i++ {
		if x[i] == x[i-1] {
			split[i-1] -= apart * (x[i] - x[max(i-2, 0)])
			split[i] += apart * (x[min(i+1, len(x)-1)] - x[i])
		}
	}
	return slices.Compact(split)
}

// equidistribute returns n nodes from low to high at equal steps of F(x), the
// sum over the grids of the fractional index of x.
func equidistribute(grids [][]float64, low, high float64, n int) []float64 {
	const sampled = 16 // grids, which is enough for their mean density
	var some [][]float64
	for i := range min(sampled, len(grids)) {
		some = append(some, grids[i*len(grids)/min(sampled, len(grids))])
	}
	knots := slices.DeleteFunc(slices.Concat(append(some, []float64{low, high})...), func(x float64) bool { return x < low || x > high })
	slices.Sort(knots)
	knots = slices.Compact(knots)
	sum := lists.Map(knots, func(x float64) (f float64) {
		for _, grid := range some {
			f += fractionalIndex(grid, x)
		}
		return f
	})
	nodes := []float64{low}
	for k := 1; k < n-1 && low < high; k++ {
		at := fractionalIndex(sum, sum[0]+(sum[len(sum)-1]-sum[0])*float64(k)/float64(n-1))
		i := min(int(at), len(knots)-2)
		x := knots[i] + (at-float64(i))*(knots[i+1]-knots[i])
		if last := nodes[len(nodes)-1]; x > last {
			if x = shorten(x, min(x-last, high-x)/100); x > last && x < high {
				nodes = append(nodes, x)
			}
		}
	}
	return slices.Compact(append(nodes, high))
}

// fractionalIndex inverts the line through the points (i, sorted[i]) at an x within them.
func fractionalIndex(sorted []float64, x float64) float64 {
	i := min(sort.SearchFloat64s(sorted, x), len(sorted)-1)
	if i == 0 || sorted[i] <= x {
		return float64(i)
	}
	return float64(i) - (sorted[i]-x)/(sorted[i]-sorted[i-1])
}

// shorten returns the number of fewest digits within tolerance of x, for a short name.
func shorten(x, tolerance float64) float64 {
	for digits := range 16 {
		if short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits, 64), 64); math.Abs(short-x) <= tolerance {
			return short
		}
	}
	return x
}
