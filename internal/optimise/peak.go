package optimise

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/numeric"
)

// A Peak is a maximum of a log density within bounds, to be examined by finite differences.
type Peak struct {
	X, Low, High []float64
	Value        float64
	// Evaluate returns the log density at each point, or −Inf where it is undefined.
	Evaluate func(points [][]float64) []float64
}

// An offset is a step from the peak along two coordinates, which may be the same.
type offset struct {
	i, j   int
	di, dj float64
}

func along(j int, step float64) offset { return offset{j, j, step, 0} }

// at evaluates the function at each offset. Outside the bounds it is −Inf.
func (p Peak) at(offsets ...offset) []float64 {
	points, outside := make([][]float64, len(offsets)), make([]float64, len(offsets))
	for n, o := range offsets {
		x := append([]float64(nil), p.X...)
		x[o.i] += o.di
		x[o.j] += o.dj
		for _, j := range []int{o.i, o.j} {
			if x[j] < p.Low[j] || x[j] > p.High[j] {
				outside[n], x[j] = math.Inf(-1), p.X[j]
			}
		}
		points[n] = x
	}
	values := p.Evaluate(points)
	for n := range values {
		values[n] += outside[n]
	}
	return values
}

// ActiveBound returns the nearer bound of coordinate j, and whether the peak
// lies on it: the function is as high there, and lower a short way inwards.
func (p Peak) ActiveBound(j int) (bound float64, active bool) {
	const tolerance = 1e-6
	x, low, high := p.X[j], p.Low[j], p.High[j]
	if bound = low; high-x < x-low {
		bound = high
	}
	if !numeric.Finite(bound) {
		return bound, false
	}
	inwards := math.Copysign(0.01*min(high-low, 1+math.Abs(x)), high/2+low/2-bound)
	values := p.at(along(j, bound-x), along(j, inwards))
	return bound, values[0] > p.Value-tolerance && values[1] < p.Value
}

// Covariance returns the inverse of minus the Hessian over the free coordinates,
// with zeros for the others. It is nil if that is not positive definite.
func (p Peak) Covariance(free []int) *mat.SymDense {
	// Beyond this condition number the least curvature is lost in the error of the differences.
	const maxCondition = 1e8
	covariance := mat.NewSymDense(len(p.X), nil)
	if len(free) == 0 {
		return covariance
	}
	var cholesky mat.Cholesky
	var inverse mat.SymDense
	curvature, steps := p.curvature(free)
	if !cholesky.Factorize(curvature) || cholesky.InverseTo(&inverse) != nil || cholesky.Cond() > maxCondition {
		return nil
	}
	for a, i := range free {
		for b, j := range free {
			covariance.SetSym(i, j, inverse.At(a, b)*steps[a]*steps[b])
		}
	}
	return covariance
}

// Step returns a step along coordinate j, and minus the second difference over it. The step is quartered
// until that is below maxDrop, so it is some hundredths of a standard deviation, or else zero.
func (p Peak) Step(j int) (step, drop float64) {
	const maxDrop, tries, rounds = 1e-3, 32, 4
	step = min(p.High[j]-p.Low[j], 1e6*(1+math.Abs(p.X[j]))) / 16
	for range rounds {
		var offsets []offset
		for range tries {
			offsets, step = append(offsets, along(j, step), along(j, -step)), step/4
		}
		f := p.at(offsets...)
		for n := 0; n < len(f); n += 2 {
			if drop = 2*p.Value - f[n] - f[n+1]; drop < maxDrop {
				return offsets[n].di, drop
			}
		}
	}
	return 0, 0
}

// curvature returns minus the Hessian by central differences, in units of the steps that it chose.
func (p Peak) curvature(free []int) (*mat.SymDense, []float64) {
	curvature, steps := mat.NewSymDense(len(free), nil), make([]float64, len(free))
	for a, j := range free {
		step, drop := p.Step(j)
		steps[a] = step
		curvature.SetSym(a, a, drop)
		var offsets []offset
		for b, k := range free[:a] {
			u, v := steps[a], steps[b]
			offsets = append(offsets, offset{j, k, u, v}, offset{j, k, -u, -v}, offset{j, k, u, -v}, offset{j, k, -u, v})
		}
		f := p.at(offsets...)
		for b := range a {
			curvature.SetSym(a, b, ((f[4*b+2]-f[4*b])+(f[4*b+3]-f[4*b+1]))/4)
		}
	}
	return curvature, steps
}
