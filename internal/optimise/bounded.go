package optimise

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// BoundedBFGS maximises a smooth function in a box by quasi-Newton steps. Most
// steps take one evaluation, so it suits a dear function and a good start.
type BoundedBFGS struct {
	// Evaluate returns the value at x, or −Inf where there is none, and stores the gradient.
	Evaluate func(gradient, x []float64) float64
	// Low and High are equal for a coordinate that is held.
	Low, High []float64
	// The search has converged when a step is predicted to gain less than Tolerance.
	Tolerance float64
	Steps     int
}

// Maximise updates x, and a positive definite estimate of minus the Hessian, in place.
// It does not converge if the maximum lies against a region without values.
func (b BoundedBFGS) Maximise(x []float64, estimate *mat.SymDense) (value float64, converged bool) {
	const sufficient, leastLength = 1e-4, 1e-6
	n := len(x)
	full := mat.DenseCopyOf(estimate).RawMatrix().Data
	curvature := mat.NewSymDense(n, full)
	defer estimate.CopySym(curvature)
	gradient, trial, trialGradient := make([]float64, n), make([]float64, n), make([]float64, n)
	value = b.Evaluate(gradient, x)
	for range b.Steps {
		end := b.newton(x, gradient, curvature)
		if end == nil || !numeric.Finite(value) {
			break
		}
		step := floats.SubTo(make([]float64, n), end, x)
		slope := floats.Dot(gradient, step)
		if slope < b.Tolerance {
			return value, true
		}
		copy(trial, end)
		length, reached := 1.0, b.Evaluate(trialGradient, trial)
		for !(reached >= value+sufficient*length*slope) {
			// The peak of the parabola through both values, kept from either end.
			length *= numeric.Clamp(length*slope/(2*(value+length*slope-reached)), 0.1, 0.5)
			if !(length > leastLength) {
				return value, false
			}
			reached = b.Evaluate(trialGradient, floats.AddScaledTo(trial, x, length, step))
		}
		floats.Scale(length, step)
		secant{step, floats.SubTo(gradient, gradient, trialGradient)}.correct(full)
		value = reached
		copy(x, trial)
		copy(gradient, trialGradient)
	}
	return value, false
}

// newton returns where the quadratic model's ascent ends: it takes Newton steps, and holds
// each coordinate that meets its bound. It is nil if the model is not finite and concave.
func (b BoundedBFGS) newton(x, gradient []float64, curvature *mat.SymDense) []float64 {
	if !numeric.Finite(floats.Sum(gradient)) {
		return nil
	}
	end, slopes := slices.Clone(x), slices.Clone(gradient)
	free := slices.DeleteFunc(lists.Indices(len(x)), func(j int) bool {
		return x[j] <= b.Low[j] && gradient[j] <= 0 || x[j] >= b.High[j] && gradient[j] >= 0
	})
	for len(free) > 0 {
		var (
			block    mat.SymDense
			cholesky mat.Cholesky
			step     mat.VecDense
		)
		block.SubsetSym(curvature, free)
		if !cholesky.Factorize(&block) || cholesky.SolveVecTo(&step, mat.NewVecDense(len(free), lists.Pick(slopes, free))) != nil {
			return nil
		}
		length, blocked, bound := 1.0, -1, 0.0
		for a, j := range free {
			to := end[j] + step.AtVec(a)
			if edge := numeric.Clamp(to, b.Low[j], b.High[j]); edge != to && (edge-end[j])/step.AtVec(a) < length {
				length, blocked, bound = (edge-end[j])/step.AtVec(a), a, edge
			}
		}
		for a, j := range free {
			end[j], slopes[j] = numeric.Clamp(end[j]+length*step.AtVec(a), b.Low[j], b.High[j]), (1-length)*slopes[j]
		}
		if blocked < 0 {
			break
		}
		end[free[blocked]] = bound
		free = slices.Delete(free, blocked, blocked+1)
	}
	return end
}
