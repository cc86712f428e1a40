package optimise

import "gonum.org/v1/gonum/mat"

// BFGS maximises a function by quasi-Newton steps. The caller holds the current
// point. The line search tries a whole batch of step lengths, which costs a
// vectorised function no more than one, and steps across regions where it is undefined.
type BFGS struct {
	// Gradient stores the gradient at the current point.
	Gradient func(dst []float64)
	// Try evaluates the current point plus each length times the direction. It
	// moves to the highest, and returns its length and the gain. If none is
	// higher than the current point, both are zero.
	Try func(direction, lengths []float64) (length, gain float64)
	// Done ends the search early, and Updated is called after each change to the
	// inverse Hessian. Either may be nil.
	Done    func() bool
	Updated func()

	Batch, Steps int
}

// Maximise starts from an estimate of the inverse of minus the Hessian, which it updates in place.
func (b BFGS) Maximise(inverse *mat.SymDense) {
	const (
		leastGain, leastLength = 1e-10, 1e-20
		shrink                 = 0.4 // from one length of a line search to the next
	)
	n := inverse.SymmetricDim()
	gradient, change, step := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	lengths := make([]float64, b.Batch)
	b.Gradient(gradient.RawVector().Data)
	for range b.Steps {
		step.MulVec(inverse, gradient)
		var length, gain float64
		// The first batch includes the length 1. Shorter ones follow only if none of it gains.
		for next := 1 / (shrink * shrink); length == 0 && next > leastLength; {
			for i := range lengths {
				lengths[i], next = next, next*shrink
			}
			length, gain = b.Try(step.RawVector().Data, lengths)
		}
		if !(gain > leastGain) || b.Done != nil && b.Done() {
			return
		}
		step.ScaleVec(length, step)
		change.CopyVec(gradient)
		b.Gradient(gradient.RawVector().Data)
		change.SubVec(change, gradient)
		if curvature := mat.Dot(step, change); curvature > 0 {
			var image mat.VecDense
			image.MulVec(inverse, change)
			inverse.SymRankOne(inverse, (1+mat.Dot(change, &image)/curvature)/curvature, step)
			inverse.RankTwo(inverse, -1/curvature, step, &image)
			if b.Updated != nil {
				b.Updated()
			}
		}
	}
}
