package calibrate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
)

// LogDensity stores in dst the log likelihood at each row of parameter values θ and, if withPrior is
// set, adds the log prior density in θ. These are the figures that [Posterior.Calibrate] gives for its draws.
// If grad is not nil, it gets the gradients along θ. Where the prior is zero no model
// is called, the result is −∞ and the gradient is zero.
func (p *Posterior) LogDensity(dst []float64, grad, values *mat.Dense, withPrior bool) error {
	x := p.Working(values)
	n, d := x.Dims()
	priorGradient, gradient := p.Gradients()
	if grad != nil && (gradient == nil || withPrior && priorGradient == nil) {
		return fault.Setting("emulator", "a simulator that is called directly has no gradient, unless it is a formula").WithFix("Emulate it, or do without the gradient.")
	}
	if grad != nil && withPrior {
		priorGradient(dst, grad, x)
	} else if p.LogPrior(dst, x); grad != nil {
		grad.Zero()
	}
	var inside []int // these rows move to the top of x
	for i := range n {
		if dst[i] > math.Inf(-1) {
			x.SetRow(len(inside), x.RawRowView(i))
			inside = append(inside, i)
		} else {
			dst[i] = math.Inf(-1)
			clear(linalg.Row(grad, i))
		}
	}
	if inside == nil {
		return nil
	}
	x = linalg.View(x, 0, len(inside), 0, d)
	likelihood := make([]float64, len(inside))
	var slopes *mat.Dense
	if grad != nil {
		slopes = mat.NewDense(len(inside), d, nil)
		gradient(likelihood, slopes, x)
	} else if err := p.LogLikelihood(likelihood, x); err != nil {
		return err
	}
	for k, i := range inside {
		if withPrior {
			dst[i] = dst[i] - p.LogJacobian(x.RawRowView(k)) + likelihood[k]
		} else {
			dst[i] = likelihood[k]
		}
		if slope := linalg.Row(grad, i); math.IsInf(dst[i], -1) {
			clear(slope)
		} else if slope != nil {
			floats.Add(slope, slopes.RawRowView(k))
			p.alongValues(slope, values.RawRowView(i), withPrior)
		}
	}
	return nil
}

// alongValues turns a gradient along the working coordinates x into one along θ. A density
// also has the term −ln |dθ/dx|, which on a log scale is −ln θ and a constant.
func (p *Prior) alongValues(slope, theta []float64, density bool) {
	for j, axis := range p.axes {
		if slope[j] /= jacobian(axis, theta[j]); density && axis.Log {
			slope[j] -= 1 / theta[j]
		}
	}
}
