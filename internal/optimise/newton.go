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
	return n.climb(x, value, f, func() (gain float64) {
		derivatives(n.Step, n.Hessian)
		if linalg.FactorLower(n.Hessian) >= 0 {
			return 0
		}
		linalg.SolveLower(n.Hessian, n.Step)
		gain = floats.Dot(n.Step, n.Step) / 2
		linalg.SolveUpper(n.Hessian, n.Step)
		return gain
	})
}

// MaximiseByProducts is Maximise for a large Hessian that is near −I. It finds each step by conjugate
// gradients, for which times stores minus the Hessian times v. The field Hessian needs only three rows.
func (n Newton) MaximiseByProducts(x []float64, value float64, f func(x []float64) float64, gradient func(dst []float64), times func(dst, v []float64)) float64 {
	const forcing = 1e-6 // the share of the squared gradient that a step may leave
	residual, direction, image := n.Hessian.RawRowView(0), n.Hessian.RawRowView(1), n.Hessian.RawRowView(2)
	return n.climb(x, value, f, func() (gain float64) {
		gradient(residual)
		copy(direction, residual)
		clear(n.Step)
		square := floats.Dot(residual, residual)
		for i, enough := 0, max(forcing*square, leastGain); i < len(x) && square > enough; i++ {
			times(image, direction)
			length, before := square/floats.Dot(direction, image), square
			floats.AddScaled(n.Step, length, direction)
			floats.AddScaled(residual, -length, image)
			gain, square = gain+length*square/2, floats.Dot(residual, residual)
			floats.AddScaledTo(direction, residual, square/before, direction)
		}
		return gain
	})
}

const leastGain = 1e-15

// climb takes the steps that propose stores in Step, with their predicted gains.
func (n Newton) climb(x []float64, value float64, f func(x []float64) float64, propose func() (gain float64)) float64 {
	const steps, halvings = 100, 30
	rounding := math.Sqrt(leastGain)
	for range steps {
		gain := propose()
		if !(gain > leastGain) {
			break
		}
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
