package sampler

import (
	"slices"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/numeric"
)

// evaluateGradient completes scratch points from their Z, with the gradient of the
// tempered log density. The likelihood is approx, or the exact one if that is nil.
// What the target cannot differentiate is differenced, in steps that precond sets.
func (w *worker) evaluateGradient(points []*point, beta float64, approx Gradient, precond *mixture.Gaussian) {
	like, count := approx, &w.counts.Approximate
	if like == nil {
		like, count = w.likeGradient, w.count(&w.counts.Gradient)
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
	w.repairGradients(tempered(beta), precond)
}

// repairGradients differences the components of the batch's gradients that are not
// finite although the density is. A chain rule can give 0 × ∞ at a smooth point.
func (w *worker) repairGradients(l level, precond *mixture.Gaussian) {
	var broken []*point
	for _, p := range w.batch {
		if p.Like > logZero && slices.ContainsFunc(p.grad, numeric.NotFinite) {
			broken = append(broken, p)
		}
	}
	if broken == nil {
		return
	}
	evaluated := cloneAll(broken)
	for j := range w.dim {
		if some := slices.DeleteFunc(slices.Clone(broken), func(p *point) bool { return numeric.Finite(p.grad[j]) }); len(some) > 0 {
			w.differenceAlong(j, some, l, precond, w.evaluate)
		}
	}
	w.startBatch(broken) // restores the slopes of the transform
	for i, p := range broken {
		p.set(evaluated[i])
	}
}

func (w *worker) evaluateUnitLikelihood(points []*point) {
	if w.evaluatePrior(points) {
		for _, p := range w.batch {
			p.Like = 0
		}
	}
}

// difference evaluates the points, and finds the level's gradient by central differences.
func (w *worker) difference(points []*point, l level, precond *mixture.Gaussian, evaluate func([]*point)) {
	for j := range w.dim {
		w.differenceAlong(j, points, l, precond, evaluate)
	}
	evaluate(points)
}

// differenceAlong finds component j, which is zero where a neighbour is rejected.
// It leaves the points to be evaluated again.
func (w *worker) differenceAlong(j int, points []*point, l level, precond *mixture.Gaussian, evaluate func([]*point)) {
	// The step is long enough for log densities near 1e9, which keep seven decimals.
	h, centre := 1e-3*precond.ConditionalSD(j), make([]float64, len(points))
	for i, p := range points {
		centre[i], p.Z[j] = p.Z[j], p.Z[j]+h
	}
	evaluate(points)
	for i, p := range points {
		p.grad[j], p.Z[j] = l.logDensity(p), centre[i]-h
	}
	evaluate(points)
	for i, p := range points {
		if p.grad[j] = (p.grad[j] - l.logDensity(p)) / (2 * h); !numeric.Finite(p.grad[j]) {
			p.grad[j] = 0
		}
		p.Z[j] = centre[i]
	}
}
