package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// heights evaluates the function at the centre plus each offset, in the
// target's coordinates. Outside the bounds it is −Inf.
func (w *worker) heights(height func(*point) float64, centre []float64, offsets [][]float64) []float64 {
	points, values := w.spare(0, len(offsets)), make([]float64, len(offsets))
	x := w.vector()
	for i, offset := range offsets {
		for j := range x {
			if x[j] = centre[j] + offset[j]; x[j] < w.low[j] || x[j] > w.high[j] {
				values[i], x[j] = impossible, centre[j]
			}
		}
		w.locate(points[i], x)
	}
	w.evaluate(points)
	for i, p := range points {
		values[i] += height(p)
	}
	return values
}

// describe finds which parameters of a maximum lie on a bound, and the covariance of the rest.
func (w *worker) describe(top *point, height func(*point) float64, noCovariance bool) *Optimum {
	// A parameter is on its bound if going there loses less height than this,
	// while going as far the other way, and a little further, loses some.
	const indifferent = 1e-6
	o := &Optimum{X: slices.Clone(top.X), LogPrior: top.Prior, LogLikelihood: top.Like, OnBound: make([]bool, w.dim)}
	var free []int
	for j, x := range top.X {
		bound := w.low[j]
		if w.high[j]-x < x-bound {
			bound = w.high[j]
		}
		if finite(bound) {
			toBound, away := w.along(j, bound-x), w.along(j, math.Copysign(0.01*min(w.high[j]-w.low[j], 1+math.Abs(x)), w.high[j]/2+w.low[j]/2-bound))
			h := w.heights(height, top.X, [][]float64{toBound, away})
			o.OnBound[j] = h[0] > height(top)-indifferent && h[1] < height(top)
		}
		if o.OnBound[j] {
			o.X[j] = bound
		} else {
			free = append(free, j)
		}
	}
	if noCovariance {
		return o
	}
	o.Covariance = mat.NewSymDense(w.dim, nil)
	if len(free) == 0 {
		return o
	}
	var cholesky mat.Cholesky
	var inverse mat.SymDense
	curvature, steps := w.curvature(top, height, free)
	if !cholesky.Factorize(curvature) || cholesky.InverseTo(&inverse) != nil || cholesky.Cond() > maxCondition {
		o.Covariance = nil
		return o
	}
	for a, i := range free {
		for b, j := range free {
			o.Covariance.SetSym(i, j, inverse.At(a, b)*steps[a]*steps[b])
		}
	}
	return o
}

// maxCondition is the condition number of the scaled Hessian beyond which its
// least curvature is lost in the error of the differences.
const maxCondition = 1e8

func (w *worker) along(j int, length float64) []float64 {
	offset := make([]float64, w.dim)
	offset[j] = length
	return offset
}

// curvature returns minus the Hessian over the free parameters, by central
// differences, in units of the steps that it chose.
func (w *worker) curvature(top *point, height func(*point) float64, free []int) (*mat.SymDense, []float64) {
	// A step is quartered until it stays in the prior and loses no more height
	// than this: it is then some hundredths of a standard deviation.
	const mostDrop, tries = 1e-3, 4 * lanes
	peak := height(top)
	curvature, steps := mat.NewSymDense(len(free), nil), make([]float64, len(free))
	for a, j := range free {
		step, offsets := min(w.high[j]-w.low[j], 1e6*(1+math.Abs(top.X[j])))/16, [][]float64{}
		for range tries / 2 {
			offsets, step = append(offsets, w.along(j, step), w.along(j, -step)), step/4
		}
		h := w.heights(height, top.X, offsets)
		for n := 0; n < tries && steps[a] == 0; n += 2 {
			if drop := 2*peak - h[n] - h[n+1]; drop < mostDrop {
				steps[a] = offsets[n][j]
				curvature.SetSym(a, a, drop)
			}
		}
	}
	for a, i := range free {
		var offsets [][]float64
		for b, j := range free[:a] {
			for _, signs := range [][2]float64{{1, 1}, {-1, -1}, {1, -1}, {-1, 1}} {
				offset := w.along(i, signs[0]*steps[a])
				offset[j] = signs[1] * steps[b]
				offsets = append(offsets, offset)
			}
		}
		h := w.heights(height, top.X, offsets)
		for b := range a {
			curvature.SetSym(a, b, ((h[4*b+2]-h[4*b])+(h[4*b+3]-h[4*b+1]))/4)
		}
	}
	return curvature, steps
}
