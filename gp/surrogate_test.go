package gp

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

func TestSurrogateOfAllRunsMatchesPredictions(t *testing.T) {
	x, weights := uniform(rand.New(rand.NewPCG(3, 0)), 11, 3), slices.Concat(slices.Repeat([]float64{2}, lanes), slices.Repeat([]float64{-0.5}, lanes))
	eachModel(t, func(t *testing.T, g *GP) {
		want := predictAll(g, x)
		for tolerance, precision := range map[float64]float64{0: 1e-9, 1: 1e-3} { // double and single
			s, means := NewSurrogate([]*Subsets{g.Subsets(nil), g.Subsets(nil)}, []float64{1, 1}, tolerance).Clone(), make([]float64, 2*lanes)
			s.Means(means, x, true)
			gradient := s.Gradient(weights)
			for i := range linalg.Rows(x) {
				near(t, "mean", means[lanes+i], want.Mean.At(i, 0), precision)
				for a, slope := range want.MeanGrad.RawRowView(i) {
					near(t, "gradient", gradient[a*lanes+i], 1.5*slope, precision)
				}
			}
		}
	})
}

func TestSubsetsKeepTheirTolerance(t *testing.T) {
	const runs, inputs, tests = 450, 5, 40 * lanes
	for seed, kernel := range Kernels {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		g, err := New(kernel, sample(uint64(seed), runs, inputs, 0.1), Hyperparameters{Amplitude: 1, Lengths: slices.Repeat([]float64{2}, inputs), Noise: 0.01, Trend: 0.1})
		if err != nil {
			t.Fatal(err)
		}
		subsets, x := []*Subsets{g.Subsets(uniform(random, SubsetProbes, inputs))}, uniform(random, tests, inputs)
		want, cost := Moments{Mean: mat.NewDense(tests, 1, nil)}, NewSurrogate(subsets, []float64{1}, 0).Cost()
		Set{g}.Predict(want, x)
		for _, tolerance := range []float64{5e-4, 1e-2} {
			s, means, meanSquare := NewSurrogate(subsets, []float64{1}, tolerance), make([]float64, lanes), 0.0
			for from := 0; from < tests; from += lanes {
				s.Means(means, linalg.RowRange(x, from, from+lanes), false)
				for i, mean := range means {
					miss := mean - want.Mean.At(from+i, 0)
					meanSquare += miss * miss / tests
				}
			}
			if meanSquare > 2*tolerance || s.Cost() > cost/4 {
				t.Errorf("%s within %g: the mean squared error is %.2g, at %.2f of the cost", kernel.Name(), tolerance, meanSquare, s.Cost()/cost)
			}
		}
	}
}
