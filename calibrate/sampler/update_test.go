package sampler

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

// The likelihoods are normal densities times a known factor, which is then the ratio of the evidences.
func TestUpdateFindsAShiftedPosteriorAndItsEvidence(t *testing.T) {
	const dim, n, logFactor = 6, 384, 2.5
	normal := func(mean, sd, logFactor float64) smooth {
		return smooth{cube(dim, -20, 20, func(grad, x []float64) float64 {
			sum := logFactor
			for j := range x {
				value, slope := logNormal(x[j], mean, sd)
				sum, grad[j] = sum+value, slope
			}
			return sum
		})}
	}
	for _, c := range []struct {
		mean, sd   float64
		reweighted bool
	}{{0.2, 1, true}, {1.2, 1, false}, {0.5, 2, false}, {-0.5, 0.5, false}} {
		for seed := range uint64(3) {
			src, draws := rng.New(seed, "draws"), mat.NewDense(n, dim, nil)
			draws.Apply(func(int, int, float64) float64 { return src.NormFloat64() }, draws)
			u := expect.Must(NewSample(normal(0, 1, 0), draws).Update(t.Context(), normal(c.mean, c.sd, logFactor), seed))
			name := fmt.Sprintf("%+v, seed %d", c, seed)
			if (u.Draws == draws) != c.reweighted {
				t.Errorf("%s: the draws were carried over in the other way", name)
			}
			expect.Near(t, name+": ln Z", u.LogRatio, logFactor, 0.5)
			for j := range dim {
				mean, sd := stat.PopMeanStdDev(mat.Col(nil, j, u.Draws), u.Weights)
				expect.Near(t, name+": mean", mean, c.mean, 0.35*c.sd)
				expect.Near(t, name+": log sd", math.Log(sd/c.sd), 0, 0.25)
			}
		}
	}
}
