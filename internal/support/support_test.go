package support_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/support"
)

// altered returns a Latin hypercube after change has seen each point.
func altered(seed uint64, n, d int, change func(i int, u []float64)) *mat.Dense {
	runs := design.RandomLatinHypercube(n, d, rng.New(seed, "runs"))
	for i := range n {
		change(i, runs.RawRowView(i))
	}
	return runs
}

func TestOrdinaryDesignsExploreEveryPoint(t *testing.T) {
	for _, size := range [][2]int{{10, 2}, {20, 2}, {200, 2}, {15, 3}, {30, 5}, {40, 10}, {100, 10}, {60, 20}, {200, 20}} {
		n, d := size[0], size[1]
		unexplored, tried := 0, 0
		for seed := range uint64(6) {
			src := rng.New(seed, "points")
			maximin := design.LatinHypercube(n, d, src)
			var adaptive mat.Dense // as many runs again, near one point
			adaptive.Stack(maximin, altered(seed, n, d, func(_ int, u []float64) { floats.Scale(0.1, u); floats.AddConst(0.6, u) }))
			for _, runs := range []*mat.Dense{maximin, design.RandomLatinHypercube(n, d, src), &adaptive} {
				c := support.NewCoverage(runs)
				for range 10 {
					inside := design.RandomLatinHypercube(1, d, src).RawRowView(0)
					for _, point := range [][]float64{inside, lists.Map(inside, math.Round), slices.Repeat([]float64{0.62}, d)} {
						if tried++; c.Unexplored(point) != nil {
							unexplored++
						}
					}
				}
			}
		}
		if 100*unexplored > tried {
			t.Errorf("%d runs of %d parameters: %d of %d points are unexplored", n, d, unexplored, tried)
		}
	}
}

func TestPoorDesignsAreNamed(t *testing.T) {
	mirror := func(_ int, u []float64) {
		if floats.Sum(u) > float64(len(u))/2 {
			copy(u, lists.Map(u, func(v float64) float64 { return 1 - v }))
		}
	}
	for name, c := range map[string]struct {
		n        int
		change   func(i int, u []float64)
		far, own []float64
		axes     []int
	}{
		"two levels":      {8, func(i int, u []float64) { u[1] = float64(i % 2) }, []float64{0.5, 0.2}, []float64{0.5, 0.995}, []int{1}},
		"jittered levels": {20, func(i int, u []float64) { u[0] = float64(i%2)*0.98 + 0.02*u[0] }, []float64{0.3, 0.5}, []float64{0.01, 0.5}, []int{0}},
		"one at a time":   {12, func(i int, u []float64) { u[i%2] = 0.5 }, []float64{0.75, 0.3}, []float64{0.5, 0.9}, []int{0, 1}},
		"a diagonal":      {20, func(_ int, u []float64) { u[2] = u[0] }, []float64{0.4, 0.5, 0.6}, []float64{0.4, 0.9, 0.4}, []int{0, 2}},
		"half a range":    {15, func(_ int, u []float64) { u[0] /= 2 }, []float64{0.7, 0.5}, []float64{0.52, 0.5}, []int{0}},
		"two clusters":    {40, func(_ int, u []float64) { u[0] = 0.6*u[0] + 0.4*math.Round(u[0]) }, []float64{0.5, 0.5}, []float64{0.2, 0.5}, []int{0}},
		"a triangle":      {40, mirror, []float64{0.75, 0.75}, []float64{0.5, 0.5}, []int{0, 1}},
		"half of 8 axes":  {200, mirror, slices.Repeat([]float64{0.6}, 8), slices.Repeat([]float64{0.5}, 8), nil},
	} {
		for seed := range uint64(5) {
			coverage := support.NewCoverage(altered(seed, c.n, len(c.far), c.change))
			if got := coverage.Unexplored(c.far); got == nil || c.axes != nil && !slices.Equal(got, c.axes) {
				t.Errorf("%s, seed %d: %v is unexplored in %v", name, seed, c.far, got)
			}
			if got := coverage.Unexplored(c.own); got != nil {
				t.Errorf("%s, seed %d: %v is among the runs, and unexplored in %v", name, seed, c.own, got)
			}
		}
	}
}

func TestRegionsOfLostRuns(t *testing.T) {
	for name, c := range map[string]struct {
		n, d  int
		fails func(u []float64) bool
		at    []float64
	}{
		"a hole":            {100, 2, func(u []float64) bool { return math.Hypot(u[0]-0.5, u[1]-0.5) < 0.18 }, []float64{0.5, 0.5}},
		"one of ten ranges": {80, 10, func(u []float64) bool { return u[0] > 0.85 }, []float64{0.95}},
		"a corner of two":   {120, 6, func(u []float64) bool { return u[0]+u[1] > 1.5 }, []float64{0.9, 0.9}},
	} {
		for seed := range uint64(5) {
			runs := design.LatinHypercube(c.n, c.d, rng.New(seed, "runs"))
			r := support.NewRegion(runs, slices.DeleteFunc(lists.Indices(c.n), func(i int) bool { return !c.fails(runs.RawRowView(i)) }))
			point := slices.Repeat([]float64{0.2}, c.d)
			clear := !r.Contains(point)
			if copy(point, c.at); !r.Clustered || !clear || !r.Contains(point) || r.Axes[0] >= len(c.at) {
				t.Errorf("%s, seed %d: clustered %t in %v, holds %v: %t", name, seed, r.Clustered, r.Axes, c.at, r.Contains(point))
			}
		}
	}
}

func TestRandomLossesAreNoCluster(t *testing.T) {
	clustered := 0
	for seed := range uint64(100) {
		runs := design.RandomLatinHypercube(60, 2+int(seed%8), rng.New(seed, "runs"))
		if support.NewRegion(runs, lists.Indices(2+int(seed%25))).Clustered {
			clustered++
		}
	}
	if clustered > 2 {
		t.Errorf("%d of 100 are called clustered", clustered)
	}
}
