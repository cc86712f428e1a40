package main

import (
	"math/rand/v2"

	"github.com/emucal/emucal/internal/simd"
)

// call is one call of a kernel, which does count units of work.
type call struct {
	kernel, unit string
	count        int
	run          func()
}

func calls() []call {
	x, u := uniform[float64](simd.Block, 0, 1), uniform[float64](simd.Block, 0.1, 0.5)
	return append(append(callsAt[float64](", double"), callsAt[float32](", single")...),
		call{"substitution, double", "element", simd.Block, func() { simd.SubstituteForward(x, u) }})
}

func callsAt[T simd.Float](precision string) []call {
	const depth, block, lanes = 64, simd.Block, simd.Lanes
	panel := func() []T { return uniform[T](block, -3, 0) }
	c, exponents, distances, slope, value := panel(), panel(), panel(), panel(), panel()
	a, runs, points := uniform[T](depth*lanes, -1, 1), uniform[T](lanes, 0, 1), uniform[T](lanes, 0, 0.9)
	byPoint, byLength, shape := make([]T, lanes), make([]T, lanes), &[4]T{-10, 0.3, 1.5, 2}
	return []call{
		{"product" + precision, "multiply-add", depth * block, func() { simd.Product(simd.Subtract, c, simd.Transposed(a), a) }},
		{"exponential" + precision, "element", block, func() { simd.Exp(exponents) }},
		{"Matérn" + precision, "element", block, func() { simd.Matern(distances, slope, shape) }},
		{"cubic" + precision, "element", block, func() { simd.Cubic(value, runs, 1, points) }},
		{"cubic slopes" + precision, "element", block, func() { simd.CubicSlopes(byPoint, byLength, value, runs, 1, points) }},
		{"multiply" + precision, "element", block, func() { simd.Multiply(c, c, value) }},
	}
}

func uniform[T simd.Float](n int, low, high float64) []T {
	src, values := rand.New(rand.NewPCG(1, 2)), make([]T, n)
	for i := range values {
		values[i] = T(low + (high-low)*src.Float64())
	}
	return values
}

// runCalls is the part that runs under QEMU.
func runCalls() {
	for _, c := range calls() {
		mark()
		c.run()
	}
}

// mark shows in the trace where a call starts. It compiles to one instruction.
//
//go:noinline
func mark() {}
