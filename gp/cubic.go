package gp

import "github.com/emucal/emucal/internal/simd"

// Cubic is the cubic correlation: the product over inputs of 1 − 6h² + 6h³ for
// h ≤ ½, 2(1 − h)³ for h ≤ 1 and 0 beyond, with h = |Δx|/length.
var Cubic Kernel = &kernel{"cubic", cubic[float64]{}, cubic[float32]{}}

// cubic differentiates the product k through ∂k = k·∂f/f, one input at a time.
type cubic[T simd.Float] struct{}

func (cubic[T]) Correlate(p *pairs[T], value, _ []T) []T {
	for i := range value {
		value[i] = 1
	}
	for column := inputColumn; column < inputColumn+p.inputs; column++ {
		simd.Cubic(value, p.runs[column:], p.stride, p.points[column*lanes:])
	}
	return value
}

func (c cubic[T]) ByPoint(dst []T, p *pairs[T], weighted []T) *[lanes]T {
	c.slopes(dst, p.scratch, p, weighted)
	return nil
}

func (c cubic[T]) ByLength(dst []T, p *pairs[T], weighted []T) { c.slopes(p.scratch, dst, p, weighted) }

func (cubic[T]) slopes(byPoint, byLength []T, p *pairs[T], weighted []T) {
	for a := range p.inputs {
		column := inputColumn + a
		simd.CubicSlopes(byPoint[a*lanes:], byLength[a*lanes:], weighted, p.runs[column:], p.stride, p.points[column*lanes:])
	}
}
