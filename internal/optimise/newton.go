package optimise

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

// Newton maximises a concave function by Newton's method with step halving, to
// full precision. Its fields are scratch space, of the size of the problem.
type Newton struct {
	Step, Trial []float64
	Hessian     *mat.Dense
}

// Maximise moves x, where the function f has the given value, to the maximum, and
// returns the value there. Derivatives stores the gradient, and the lower triangle
// of minus the Hessian, at x. That is always the start or the point last given to f.
func (n Newton) Maximise(x []float64, value float64, f func(x []float64) float64, derivatives func(gradient []float64, hessian *mat.Dense)) float64 {
	const leastGain, steps, halvings = 1e-15, 100, 30
	rounding := math.Sqrt(leastGain)
	for range steps {
		derivatives(n.Step, n.Hessian)
		if linalg.FactorLower(n.Hessian) >= 0 {
			break
		}
		linalg.SolveLower(n.Hessian, n.Step)
		gain := floats.Dot(n.Step, n.Step) / 2
		if !(gain > leastGain) {
			break
		}
		linalg.SolveUpper(n.Hessian, n.Step)
		for halving := 0; ; halving++ {
			reached := f(floats.AddScaledTo(n.Trial, x, math.Ldexp(1, -halving), n.Step))
			// A predicted gain too small to show above rounding is accepted untested.
			if reached > value || gain < rounding && reached > value-rounding {
				value = reached
				break
			}
			if halving == halvings {
				return value
			}
		}
		copy(x, n.Trial)
	}
	return value
}
