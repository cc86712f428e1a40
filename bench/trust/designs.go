package trust

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
)

// factorial combines the same evenly spaced levels of every parameter, edges included.
// The number of runs must be a whole power, levels^parameters.
func factorial(runs, parameters int, _ *rand.Rand) *mat.Dense {
	levels := int(math.Round(math.Pow(float64(runs), 1/float64(parameters))))
	x := mat.NewDense(runs, parameters, nil)
	for i := range runs {
		for j, rest := 0, i; j < parameters; j, rest = j+1, rest/levels {
			x.Set(i, j, float64(rest%levels)/float64(levels-1))
		}
	}
	return x
}

// oneAtATime scans each parameter from edge to edge, with the others at nominal values near the centre.
// The number of runs must be a multiple of the number of parameters.
func oneAtATime(runs, parameters int, src *rand.Rand) *mat.Dense {
	nominal := make([]float64, parameters)
	for j := range nominal {
		nominal[j] = 0.35 + 0.3*src.Float64()
	}
	x, scan := mat.NewDense(runs, parameters, nil), grid(0, 1, runs/parameters)
	for i := range runs {
		x.SetRow(i, nominal)
		x.Set(i, i/len(scan), scan[i%len(scan)])
	}
	return x
}

// partOfBox gives a Latin hypercube over a share of each range, placed at random:
// the runs of a user who widened the ranges afterwards.
func partOfBox(share float64) func(runs, parameters int, src *rand.Rand) *mat.Dense {
	return func(runs, parameters int, src *rand.Rand) *mat.Dense {
		x := design.LatinHypercube(runs, parameters, src)
		for j := range parameters {
			start := (1 - share) * src.Float64()
			for i := range runs {
				x.Set(i, j, start+share*x.At(i, j))
			}
		}
		return x
	}
}
