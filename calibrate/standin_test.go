package calibrate

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
)

// With data this precise, the emulator's variance sets the whole likelihood.
func TestStandInFollowsVariancesThatMatter(t *testing.T) {
	p := newProblem(3, 4, 3, 0, 20)
	floats.Scale(0.01, p.measured.Sigma)
	clear(p.basis.Residual)
	post, x := p.posterior(), uniforms(4, 200, 4)
	miss := func(near *mat.Dense) float64 {
		standIn, values := post.Approximate(near), make([]float64, 200)
		checkGradient(t, standIn, linalg.View(x, 0, 3, 0, 4))
		standIn(values, mat.NewDense(200, 4, nil), x)
		floats.Sub(values, logLikelihoods(post, x))
		return stat.StdDev(values, nil)
	}
	// Twenty points are too few to model the variances, which then stay frozen.
	if modelled, frozen := miss(x), miss(linalg.View(x, 0, 20, 0, 4)); modelled > frozen/3 {
		t.Errorf("the stand-in misses by %g, and by %g with frozen variances", modelled, frozen)
	}
}
