package sampler

import (
	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/numeric"
)

// evaluateGradient completes scratch points from their Z, with the gradient of the
// tempered log density. The likelihood is approx, or the exact one if that is nil.
// What the target cannot differentiate is differenced, in steps that precond sets.
func (w *worker) evaluateGradient(points []*point, beta float64, approx Gradient, precond *mixture.Gaussian) {
	like, count := approx, &w.counts.Approximate
	if like == nil {
		like, count = w.likeGradient, &w.counts.Gradient
	}
	if like == nil {
		w.difference(points, tempered(beta), precond, w.evaluate)
		return
	}
	if w.priorGradient == nil {
		w.difference(points, tempered(0), precond, w.evaluateUnitLikelihood)
	}
	if !w.startBatch(points) {
		return
	}
	if w.priorGradient == nil {
		w.target.LogPrior(w.values, &w.x)
	} else {
		w.priorGradient(w.values, &w.grad, &w.x)
		for i, p := range w.batch {
			for j, g := range w.grad.RawRowView(i) {
				p.grad[j] = g*p.dxdz[j] + p.jacobianGrad[j]
			}
		}
	}
	if !w.storePrior() {
		return
	}
	like(w.values, &w.grad, &w.x)
	*count += int64(len(w.batch))
	for i, p := range w.batch {
		p.Like = orLogZero(w.values[i])
		for j, g := range w.grad.RawRowView(i) {
			p.grad[j] += beta * g * p.dxdz[j]
		}
	}
}

func (w *worker) evaluateUnitLikelihood(points []*point) {
	if w.evaluatePrior(points) {
		for _, p := range w.batch {
			p.Like = 0
		}
	}
}

// difference evaluates the points, and finds the level's gradient by central
// differences. A component is zero where a neighbour is rejected.
func (w *worker) difference(points []*point, l level, precond *mixture.Gaussian, evaluate func([]*point)) {
	// In conditional standard deviations. It is long enough for log densities near 1e9, which keep seven decimals.
	const step = 1e-3
	ahead, centre := make([]float64, len(points)), make([]float64, len(points))
	for j := range w.dim {
		h := step * precond.ConditionalSD(j)
		for i, p := range points {
			centre[i], p.Z[j] = p.Z[j], p.Z[j]+h
		}
		evaluate(points)
		for i, p := range points {
			ahead[i], p.Z[j] = l.logDensity(p), centre[i]-h
		}
		evaluate(points)
		for i, p := range points {
			if p.grad[j] = (ahead[i] - l.logDensity(p)) / (2 * h); !numeric.Finite(p.grad[j]) {
				p.grad[j] = 0
			}
			p.Z[j] = centre[i]
		}
	}
	evaluate(points)
}
