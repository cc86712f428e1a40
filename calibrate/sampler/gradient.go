package sampler

// steer completes spare points from their Z, with the gradient of the tempered
// log density. Like is the stand-in's value, or the exact one if that is nil.
// What the target cannot differentiate is differenced, in steps set by the frame.
func (w *worker) steer(points []*point, beta float64, standIn Gradient, frame *gaussian) {
	like := standIn
	if like == nil {
		like = w.likeGradient
	}
	if like == nil {
		w.difference(points, tempered(beta), frame, w.evaluate)
		return
	}
	if w.priorGradient == nil {
		w.difference(points, tempered(0), frame, w.evaluatePrior)
	}
	if !w.begin(points) {
		return
	}
	if w.priorGradient == nil {
		w.target.LogPrior(w.values, &w.x)
	} else {
		w.priorGradient(w.values, &w.grad, &w.x)
		for i, p := range w.inside {
			for j, g := range w.grad.RawRowView(i) {
				p.grad[j] = g*p.slope[j] + p.push[j]
			}
		}
	}
	if !w.supported() {
		return
	}
	like(w.values, &w.grad, &w.x)
	if standIn == nil {
		w.counts.Gradient += int64(len(w.inside))
	} else {
		w.counts.Approximate += int64(len(w.inside))
	}
	for i, p := range w.inside {
		p.Like = orImpossible(w.values[i])
		for j, g := range w.grad.RawRowView(i) {
			p.grad[j] += beta * g * p.slope[j]
		}
	}
}

// evaluatePrior is evaluate with a likelihood of one.
func (w *worker) evaluatePrior(points []*point) {
	if w.screen(points) {
		for _, p := range w.inside {
			p.Like = 0
		}
	}
}

// differenceStep is the step of a finite difference, in conditional standard
// deviations. It is long enough for log densities near 1e9, which keep seven decimals.
const differenceStep = 1e-3

// difference evaluates the points, and finds the level's gradient by central
// differences. A component is zero where a neighbour is rejected.
func (w *worker) difference(points []*point, l level, frame *gaussian, evaluate func([]*point)) {
	ahead := make([]float64, len(points))
	centre := make([]float64, len(points))
	for j := range w.dim {
		h := differenceStep * frame.row(j)[j]
		for i, p := range points {
			centre[i] = p.Z[j]
			p.Z[j] += h
		}
		evaluate(points)
		for i, p := range points {
			ahead[i], p.Z[j] = l.density(p), centre[i]-h
		}
		evaluate(points)
		for i, p := range points {
			if p.grad[j] = (ahead[i] - l.density(p)) / (2 * h); !finite(p.grad[j]) {
				p.grad[j] = 0
			}
			p.Z[j] = centre[i]
		}
	}
	evaluate(points)
}
