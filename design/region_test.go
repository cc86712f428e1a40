package design

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func streams(seed uint64) func(int) *rand.Rand {
	return func(row int) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(1000+row))) }
}

func rowsOf(m *mat.Dense) [][]float64 {
	return slices.Collect(slices.Chunk(m.RawMatrix().Data, m.RawMatrix().Cols))
}

func filled(t *testing.T, r Region, seed uint64) (before, after [][]float64) {
	points := LatinHypercube(40, 2, rand.New(rand.NewPCG(seed, 0)))
	before = rowsOf(mat.DenseCopyOf(points))
	if err := r.Fill(t.Context(), points, 0, streams(seed)); err != nil {
		t.Fatal(err)
	}
	return before, rowsOf(points)
}

func ordered(u []float64) bool { return u[0] < u[1] }

func TestFillMovesOnlyWhatItMustAndLeavesNoGap(t *testing.T) {
	spacing := math.Sqrt(0.5 / 40) // of a square grid on the triangle
	for seed := range uint64(10) {
		before, after := filled(t, Region{Contains: ordered}, seed)
		for i, point := range after {
			if !ordered(point) || ordered(before[i]) && !slices.Equal(point, before[i]) {
				t.Fatalf("seed %d: %v became %v", seed, before[i], point)
			}
			for _, other := range after[:i] {
				if gap := floats.Distance(point, other, 2); gap < 0.35*spacing {
					t.Errorf("seed %d: two points are %.3f apart", seed, gap)
				}
			}
		}
	}
}

func TestPointsWithRunsStay(t *testing.T) {
	among := func(points [][]float64) func([]float64) bool {
		return func(u []float64) bool {
			return slices.ContainsFunc(points, func(p []float64) bool { return slices.Equal(p, u) })
		}
	}
	free, confined := filled(t, Region{Contains: ordered}, 1)
	tighter := func(u []float64) bool { return u[0]+0.3 < u[1] }
	for name, run := range map[string][][]float64{"without a constraint": free, "under a looser one": confined} {
		if _, again := filled(t, Region{tighter, among(run)}, 1); !slices.EqualFunc(again, run, slices.Equal) {
			t.Errorf("runs made %s have moved", name)
		}
	}
	if before, after := filled(t, Region{Contains: func([]float64) bool { return false }}, 1); !slices.EqualFunc(before, after, slices.Equal) {
		t.Error("an empty region moved points")
	}
}

// The smaller of two uniform numbers has the mean 1/3 and the variance 1/18.
func TestScatterIsUniform(t *testing.T) {
	points := RandomLatinHypercube(4000, 2, rand.New(rand.NewPCG(1, 0)))
	err := Region{Contains: ordered}.Scatter(t.Context(), points, streams(1))
	if mean, variance := stat.MeanVariance(mat.Col(nil, 0, points), nil); err != nil || math.Abs(mean-1.0/3) > 0.01 || math.Abs(variance-1.0/18) > 0.003 {
		t.Errorf("mean %.4f, variance %.4f, %v", mean, variance, err)
	}
}
