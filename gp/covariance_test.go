package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestCovarianceMatchesTheClosedForm(t *testing.T) {
	data := sample(1, 37, 2, 0.1)
	data.Noise = slices.Repeat([]float64{0.01}, 37)
	x := uniform(rand.New(rand.NewPCG(2, 0)), 83, 2)
	for _, k := range Kernels {
		for _, trend := range []float64{0, 0.7} {
			h := Hyperparameters{Amplitude: 1.5, Lengths: []float64{0.4, 0.9}, Noise: 0.02, Trend: trend}
			prior := func(a, b *mat.Dense) *mat.Dense {
				c := mat.NewDense(a.RawMatrix().Rows, b.RawMatrix().Rows, nil)
				c.Apply(func(i, j int, _ float64) float64 {
					line := 1.0
					for axis := range 2 {
						centre := stat.Mean(mat.Col(nil, axis, data.X), nil)
						line += (a.At(i, axis) - centre) * (b.At(j, axis) - centre)
					}
					return h.Amplitude*textbookCorrelation(k, a.RawRowView(i), b.RawRowView(j), h.Lengths) + trend*line
				}, c)
				return c
			}
			gram := prior(data.X, data.X)
			for i, noise := range data.Noise {
				gram.Set(i, i, gram.At(i, i)+h.Noise+noise)
			}
			var solved, want mat.Dense
			g, err := New(k, data, h)
			if err != nil || solved.Solve(gram, prior(data.X, x)) != nil {
				t.Fatal("singular")
			}
			want.Mul(prior(x, data.X), &solved)
			want.Sub(prior(x, x), &want)
			want.Sub(&want, g.Covariance(x))
			if worst := mat.Norm(&want, math.Inf(1)); !(worst < 1e-9) {
				t.Errorf("%s with trend %v is off by %g", k.Name(), trend, worst)
			}
		}
	}
}
