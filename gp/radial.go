package gp

import "github.com/emucal/emucal/internal/simd"

// The kernels that depend on the scaled distance r alone.
var (
	// SquaredExponential is exp(−r²/2).
	SquaredExponential Kernel = &kernel{"squared-exponential", radial[float64](gaussian[float64]), radial[float32](gaussian[float32])}
	// Matern32 is (1 + √3 r)·exp(−√3 r).
	Matern32 Kernel = &kernel{"matern32", matern[float64](-6, 0, 3, 0), matern[float32](-6, 0, 3, 0)}
	// Matern52 is (1 + √5 r + 5r²/3)·exp(−√5 r).
	Matern52 Kernel = &kernel{"matern52", matern[float64](-10, 1.0/3, 5.0/3, 5.0/3), matern[float32](-10, 1.0/3, 5.0/3, 5.0/3)}
)

// radial replaces q = −r²/2 by k(q) in value, and returns a panel of dk/dq.
type radial[T simd.Float] func(value, slope []T) []T

func gaussian[T simd.Float](value, _ []T) []T {
	simd.Exp(value)
	return value
}

func matern[T simd.Float](scale, square, constant, linear T) radial[T] {
	shape := &[4]T{scale, square, constant, linear}
	return func(value, slope []T) []T {
		simd.Matern(value, slope, shape)
		return slope[:len(value)]
	}
}

// −r²/2 = s·s′ − s²/2 − s′²/2 is one matrix product, given how runs and points are laid out.
func (profile radial[T]) Correlate(p *pairs[T], value, slope []T) []T {
	simd.Product(simd.Set, value, simd.Strided[T]{Data: p.runs, RowStride: p.stride, ColStride: 1}, p.points)
	return profile(value, slope)
}

// moments returns the weights' column sums, and a row of Σᵢ wᵢⱼ sᵢₐ per input a.
func (radial[T]) moments(p *pairs[T], weighted []T) (total *[lanes]T, first []T) {
	sums := p.scratch[:(1+p.inputs)*lanes]
	simd.Product(simd.Set, sums, p.columns(unitColumn), weighted)
	return (*[lanes]T)(sums), sums[lanes:]
}

// ∂k/∂s′ₐ = (dk/dq)·(sₐ − s′ₐ).
func (profile radial[T]) ByPoint(dst []T, p *pairs[T], weighted []T) *[lanes]T {
	total, first := profile.moments(p, weighted)
	negated := p.scratch[len(p.scratch)-lanes:]
	for j, sum := range total {
		negated[j] = -sum
	}
	simd.AddScaledColumns(dst[:copy(dst, first)], p.points[inputColumn*lanes:], negated)
	return total
}

// ∂k/∂ln(length a) = (dk/dq)·(sₐ − s′ₐ)².
func (profile radial[T]) ByLength(dst []T, p *pairs[T], weighted []T) {
	total, first := profile.moments(p, weighted)
	simd.Product(simd.Set, dst[:p.inputs*lanes], p.columns(inputColumn+p.inputs), weighted)
	for i, s := range p.points[inputColumn*lanes:] {
		dst[i] += s * (s*total[uint(i)%lanes] - 2*first[i])
	}
}
