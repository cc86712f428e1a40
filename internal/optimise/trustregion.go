package optimise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Stop says why a search ended.
type Stop string

// The ways in which a search ends.
const (
	Converged      Stop = "converged"
	Stalled        Stop = "no better point within rounding"
	IterationLimit Stop = "iteration limit"
)

const (
	// The trust region is a box. Its half-widths suit coordinates of order one, such as logarithms.
	startRadius, maxRadius, minRadius = 1.0, 2.0, 1e-4
	// secants is the number of past steps that correct the curvature.
	secants = 4
)

// TrustRegion minimises a function within bounds by a trust-region Newton method.
type TrustRegion struct {
	// Value returns +Inf where the function is not defined.
	Value func(x []float64) float64
	// Derivatives adds the gradient, and a positive semidefinite estimate of
	// the Hessian, at the point last given to Value.
	Derivatives func(gradient, hessian []float64)

	Low, High  []float64
	Tolerance  float64 // on the gain that the next step promises
	Iterations int
}

// Minimise moves x to a minimum, and returns the value there and the number of gradients used.
func (s TrustRegion) Minimise(ctx context.Context, x []float64) (value float64, used int, stop Stop) {
	n := len(x)
	value = s.Value(x)
	gradient, hessian, trial := make([]float64, n), make([]float64, n*n), make([]float64, n)
	radius := startRadius
	var history []secant
	for !math.IsInf(value, 1) && used < s.Iterations && ctx.Err() == nil {
		used++
		clear(gradient)
		clear(hessian)
		s.Derivatives(gradient, hessian)
		if len(history) > 0 {
			floats.Add(history[len(history)-1].change, gradient)
		}
		for _, past := range history[max(0, len(history)-secants):] {
			past.correct(hessian)
		}
		if _, promised := s.step(x, gradient, hessian, startRadius); !(promised >= s.Tolerance) {
			return value, used, Converged
		}
		for {
			step, promised := s.step(x, gradient, hessian, radius)
			next := s.Value(floats.AddTo(trial, x, step))
			size := floats.Norm(step, math.Inf(1))
			switch gain := value - next; {
			case !(gain > 0.1*promised):
				radius = size / 3
			case gain > 0.6*promised:
				radius = min(maxRadius, max(radius, 2*size))
			}
			if next < value {
				value = next
				copy(x, trial)
				history = append(history, secant{step, floats.ScaleTo(make([]float64, n), -1, gradient)})
				break
			}
			if radius < minRadius {
				return value, used, Stalled
			}
		}
	}
	return value, used, IterationLimit
}

// step minimises the quadratic model within the bounds and the trust region,
// one coordinate at a time, and returns the step and the gain it promises.
func (s TrustRegion) step(x, gradient, hessian []float64, radius float64) (step []float64, promised float64) {
	const (
		sweeps   = 300
		settled  = 1e-5 // a sweep's share of the gain so far
		flatness = 1e-9 // the curvature given to a coordinate without effect
	)
	n := len(x)
	step, slope := make([]float64, n), slices.Clone(gradient)
	for range sweeps {
		before := promised
		for i := range n {
			row := hessian[i*n:][:n]
			target := step[i] - slope[i]/(row[i]+flatness)
			move := max(s.Low[i]-x[i], -radius, min(s.High[i]-x[i], radius, target)) - step[i]
			promised -= move * (slope[i] + move*row[i]/2)
			step[i] += move
			floats.AddScaled(slope, move, row)
		}
		if promised-before <= settled*promised {
			break
		}
	}
	return step, promised
}
