package transform

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
)

// A Piecewise is an increasing map z(u) of three linear pieces, with rounded
// corners. The zero value is the identity.
//
//	z = Centre + Middle·u + (Right − Middle)·ramp(u − knee) − (Left − Middle)·ramp(−u − knee)
type Piecewise struct{ Centre, Left, Middle, Right float64 }

const (
	knee     = 1.3 // where the tails begin, in standard deviations
	rounding = 0.7 // the width over which the slope changes
)

// ramp is a rounded max(t, 0), with its first two derivatives.
func ramp(t float64) (value, slope, curvature float64) {
	root := math.Sqrt(t*t + rounding*rounding)
	inverse := 1 / root
	return (t + root) / 2, (1 + t*inverse) / 2, rounding * rounding / 2 * inverse * inverse * inverse
}

// At returns z and its first two derivatives.
func (f Piecewise) At(u float64) (z, slope, curvature float64) {
	if f.Middle == 0 {
		return u, 1, 0
	}
	right, left := f.Right-f.Middle, f.Left-f.Middle
	r, rSlope, rCurvature := ramp(u - knee)
	l, lSlope, lCurvature := ramp(-u - knee)
	return f.Centre + f.Middle*u + right*r - left*l, f.Middle + right*rSlope + left*lSlope, right*rCurvature - left*lCurvature
}

// invert finds u by Newton's method, bisecting whenever that leaves the bracket.
func (f Piecewise) invert(z float64) (u float64) {
	if f.Middle == 0 {
		return z
	}
	origin, _, _ := f.At(0)
	reach := math.Abs(z-origin) / min(f.Left, f.Middle, f.Right)
	low, high := -reach, reach
	for range 100 {
		value, slope, _ := f.At(u)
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

// FitPiecewise fits z(u) by least squares. It returns the identity if the fit fails or has no rising part.
func FitPiecewise(u, z []float64) Piecewise {
	const maxRatio = 5 // between slopes
	basis := mat.NewDense(len(u), 4, nil)
	for i, v := range u {
		r, _, _ := ramp(v - knee)
		l, _, _ := ramp(-v - knee)
		basis.SetRow(i, []float64{1, -l, v - r + l, r})
	}
	var c mat.VecDense
	if len(u) < 4 || c.SolveVec(basis, mat.NewVecDense(len(z), z)) != nil {
		return Piecewise{}
	}
	slopes := c.RawVector().Data[1:]
	floor := slices.Max(slopes) / maxRatio
	if !(floor > 0) {
		return Piecewise{}
	}
	return Piecewise{c.AtVec(0), max(slopes[0], floor), max(slopes[1], floor), max(slopes[2], floor)}
}

// Gaussianise sorts the values, and fits their quantiles against a normal's. In u a
// long tail is then short enough for one trajectory to reach. It returns the
// identity if the slopes differ by no more than noise would make them.
func Gaussianise(values []float64) Piecewise {
	const minRatio = 1.35
	slices.Sort(values)
	u := make([]float64, len(values))
	for i := range u {
		u[i] = mathext.NormalQuantile((float64(i) + 0.5) / float64(len(u)))
	}
	f := FitPiecewise(u, values)
	if max(f.Left, f.Middle, f.Right) < minRatio*min(f.Left, f.Middle, f.Right) {
		return Piecewise{}
	}
	return f
}
