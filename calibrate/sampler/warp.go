package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
)

// A warp is a smooth rising map z(u) of one free coordinate, with its own slope
// in each tail. Fitted so that u is near normal, it draws a long tail in to
// where one trajectory can reach it. The zero warp is the identity.
//
//	z = Centre + Middle·u + (Right − Middle)·ramp(u − knee) − (Left − Middle)·ramp(−u − knee)
type warp struct{ Centre, Left, Middle, Right float64 }

const (
	knee     = 1.3 // where the tails begin, in standard deviations
	rounding = 0.7 // the width over which the slope changes
)

// ramp is a rounded max(t, 0), with its first two derivatives.
func ramp(t float64) (value, slope, bend float64) {
	root := math.Sqrt(t*t + rounding*rounding)
	inverse := 1 / root
	return (t + root) / 2, (1 + t*inverse) / 2, rounding * rounding / 2 * inverse * inverse * inverse
}

// at returns z and its first two derivatives.
func (w warp) at(u float64) (z, slope, bend float64) {
	if w.Middle == 0 {
		return u, 1, 0
	}
	right, left := w.Right-w.Middle, w.Left-w.Middle
	r, rSlope, rBend := ramp(u - knee)
	l, lSlope, lBend := ramp(-u - knee)
	return w.Centre + w.Middle*u + right*r - left*l, w.Middle + right*rSlope + left*lSlope, right*rBend - left*lBend
}

// invert finds u by Newton's method, bisecting whenever that leaves the bracket.
func (w warp) invert(z float64) (u float64) {
	if w.Middle == 0 {
		return z
	}
	origin, _, _ := w.at(0)
	reach := math.Abs(z-origin) / min(w.Left, w.Middle, w.Right)
	low, high := -reach, reach
	for range 100 {
		value, slope, _ := w.at(u)
		if value < z {
			low = u
		} else {
			high = u
		}
		step := (z - value) / slope
		if u += step; !(math.Abs(step) > 1e-9) {
			break
		}
		if u <= low || u >= high {
			u = (low + high) / 2
		}
	}
	return u
}

// fitCurve fits z(u) by least squares. It returns the identity if that fails or falls.
func fitCurve(u, z []float64) warp {
	const mostRatio = 5 // between slopes
	basis := mat.NewDense(len(u), 4, nil)
	for i, v := range u {
		r, _, _ := ramp(v - knee)
		l, _, _ := ramp(-v - knee)
		basis.SetRow(i, []float64{1, -l, v - r + l, r})
	}
	var c mat.VecDense
	if len(u) < 4 || c.SolveVec(basis, mat.NewVecDense(len(z), z)) != nil {
		return warp{}
	}
	slopes := c.RawVector().Data[1:]
	floor := slices.Max(slopes) / mostRatio
	if !(floor > 0) {
		return warp{}
	}
	return warp{c.AtVec(0), max(slopes[0], floor), max(slopes[1], floor), max(slopes[2], floor)}
}

// fitWarp fits the values' quantiles against a normal's. It returns the identity
// if the slopes differ by no more than noise would make them.
func fitWarp(values []float64) warp {
	const leastRatio = 1.35
	slices.Sort(values)
	u := make([]float64, len(values))
	for i := range u {
		u[i] = mathext.NormalQuantile((float64(i) + 0.5) / float64(len(u)))
	}
	w := fitCurve(u, values)
	if max(w.Left, w.Middle, w.Right) < leastRatio*min(w.Left, w.Middle, w.Right) {
		return warp{}
	}
	return w
}

// relocated returns copies of the points in this box's free coordinates, with
// their exact X kept.
func (b box) relocated(points []*point) []*point {
	moved := cloneAll(points)
	for i, p := range moved {
		b.locate(p, points[i].X)
		copy(p.X, points[i].X)
	}
	return moved
}

// straighten refits the kernel to the points, in warped coordinates if it then
// fits them better, and returns the warps. Warps can also bend a straight ridge.
func (k *kernel) straighten(w *worker, points []*point) []warp {
	// In log density per point: what the single gaussian must gain, and what the
	// mixture may lose, as it does when it then needs fewer parts.
	const gain, loss = 0.05, 0.7
	plain := box{low: w.low, high: w.high}
	warped, points := plain, plain.relocated(points)
	column := make([]float64, len(points))
	for j := range w.dim {
		for i, p := range points {
			column[i] = p.Z[j]
		}
		warped.warps = append(warped.warps, fitWarp(column))
	}
	misfit := func(k *kernel, points []*point) (whole, parts float64) {
		k.refit(points, nil)
		shape, n := newStudent(w.dim), float64(len(points))
		for _, p := range points {
			whole += p.Jacobian / n
			parts += w.logWeight(tempered(0), k.Parts, shape, p) / n
		}
		return whole + k.Whole.LogDet, parts
	}
	other := *k
	whole, parts := misfit(k, points)
	if warpedWhole, warpedParts := misfit(&other, warped.relocated(points)); warpedWhole < whole-gain && warpedParts < parts+loss {
		*k = other
		return warped.warps
	}
	return nil
}
