package optimise

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// secant is a step, with the change over it in the gradient of the function that is minimised.
type secant struct{ step, change []float64 }

// correct applies a damped BFGS update, which makes the Hessian agree with the
// change of gradient seen over a step as far as it can while staying positive.
func (s secant) correct(hessian []float64) {
	const leastShare = 0.2 // Powell's
	n := len(s.step)
	expected := make([]float64, n)
	for i := range expected {
		expected[i] = floats.Dot(hessian[i*n:][:n], s.step)
	}
	modelled, seen, change := floats.Dot(s.step, expected), floats.Dot(s.step, s.change), slices.Clone(s.change)
	if !(modelled > 0) {
		return
	}
	if seen < leastShare*modelled {
		share := (1 - leastShare) * modelled / (modelled - seen)
		floats.Scale(share, change)
		floats.AddScaled(change, 1-share, expected)
		seen = leastShare * modelled
	}
	for i := range n {
		floats.AddScaled(hessian[i*n:][:n], change[i]/seen, change)
		floats.AddScaled(hessian[i*n:][:n], -expected[i]/modelled, expected)
	}
}
