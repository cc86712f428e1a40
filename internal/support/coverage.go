package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Coverage knows which parts of the cube some usable runs leave unexplored.
type Coverage struct {
	aliases []Alias
	views   []view
}

// view is the design seen along one or two directions.
type view struct {
	axes []int // the parameters that matter to it
	// project returns a point's coordinates, and mass the share of the cube below one of them.
	project func(point []float64) [2]float64
	mass    func(coordinate float64) float64
	width   int
	// occupied counts the cells that hold a run.
	occupied int
	runs     [][2]float64
	// harmless is a gap too small to count, wherever it is.
	harmless float64
}

// NewCoverage studies the runs.
func NewCoverage(runs *mat.Dense) *Coverage {
	_, d := runs.Dims()
	c := &Coverage{aliases: Aliases(runs)}
	chance := gapChance / float64(len(projections(d))+1)
	for _, axes := range projections(d) {
		a, b := axes[0], axes[len(axes)-1]
		c.add(view{
			axes: axes, width: len(axes), project: func(p []float64) [2]float64 { return [2]float64{p[a], p[b]} },
			mass: func(u float64) float64 { return numeric.Clamp(u, 0, 1) },
		}, runs)
		v := &c.views[len(c.views)-1] // a square of half-width g holds at most (2g)^width of the cube
		v.harmless = max(leastGap, math.Pow(1-math.Pow(chance, 1/float64(v.occupied)), 1/float64(v.width))/2)
	}
	// Runs on one side of an oblique plane look complete in every pair. The plane's normal
	// leads from the cube's centre to theirs, and along it the cube is nearly normal.
	normal := linalg.ColumnMeans(runs)
	floats.AddConst(-0.5, normal)
	if length := floats.Norm(normal, 2); d > 2 && length > 0 {
		floats.Scale(1/length, normal)
		c.add(view{
			axes:  slices.DeleteFunc(lists.Indices(d), func(a int) bool { return 2*math.Abs(normal[a]) < floats.Norm(normal, math.Inf(1)) }),
			width: 1, project: func(p []float64) [2]float64 { return [2]float64{floats.Dot(normal, p)} },
			mass: distuv.Normal{Mu: floats.Sum(normal) / 2, Sigma: math.Sqrt(1.0 / 12)}.CDF, harmless: leastGap,
		}, runs)
	}
	return c
}

func (c *Coverage) add(v view, runs *mat.Dense) {
	perAxis, occupied := math.Pow(cells, 1/float64(v.width)), map[[2]float64]bool{}
	for _, run := range linalg.RowViews(runs) {
		p := v.project(run)
		if v.runs = append(v.runs, p); !slices.ContainsFunc(v.axes, func(a int) bool { return run[a] < 0 || run[a] > 1 }) {
			occupied[[2]float64{math.Floor(p[0] * perAxis), math.Floor(p[1] * perAxis)}] = true
		}
	}
	v.occupied = len(occupied)
	c.views = append(c.views, v)
}

// Unexplored returns the parameters in which the runs do not explore the point, or nil if they do.
func (c *Coverage) Unexplored(point []float64) (axes []int) {
	for i := range c.aliases {
		if c.aliases[i].leverage(point) > maxLeverage {
			return c.aliases[i].Axes
		}
	}
	for i := range c.views {
		if c.views[i].emptyChance(point)*float64(len(c.views)) < gapChance {
			return c.views[i].axes
		}
	}
	return nil
}

// emptyChance returns the chance (1 − V)ⁿ that n uniform runs all miss the
// largest empty square around the point, which holds a share V of the cube.
func (v *view) emptyChance(point []float64) float64 {
	p, gap := v.project(point), math.Inf(1)
	for _, q := range v.runs {
		if gap = min(gap, max(math.Abs(q[0]-p[0]), math.Abs(q[1]-p[1]))); gap < v.harmless {
			return 1
		}
	}
	share := 1.0
	for _, u := range p[:v.width] {
		share *= v.mass(u+gap) - v.mass(u-gap)
	}
	return math.Pow(1-share, float64(v.occupied))
}
