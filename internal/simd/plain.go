package simd

import "math"

// plain holds the Go twins, which define what the assembly must compute.
var plain = &level{
	name: "go", supported: true,
	double: plainKernels[float64](-200), single: plainKernels[float32](-40),
	forward: substituteForward, backward: substituteBackward,
}

func plainKernels[T Float](expFloor float64) kernels[T] {
	exp := func(x T) T { return T(math.Exp(max(expFloor, float64(x)))) }
	return kernels[T]{
		product: [...]func(c, a []T, rowStride, colStride int, b []T){
			Set: func(c, a []T, rowStride, colStride int, b []T) {
				clear(c)
				accumulate(c, 1, a, rowStride, colStride, b)
			},
			Add:      func(c, a []T, rowStride, colStride int, b []T) { accumulate(c, 1, a, rowStride, colStride, b) },
			Subtract: func(c, a []T, rowStride, colStride int, b []T) { accumulate(c, -1, a, rowStride, colStride, b) },
		},
		multiply: func(dst, a, b []T) {
			for i := range dst {
				dst[i] = a[i] * b[i]
			}
		},
		scaleRows: func(dst, a, weights []T) {
			for i := range dst {
				dst[i] = a[i] * weights[i/Lanes]
			}
		},
		exp: func(x []T) {
			for i := range x {
				x[i] = exp(x[i])
			}
		},
		matern: func(value, slope, shape []T) {
			for i := range value {
				r := T(math.Sqrt(float64(max(0, shape[0]*value[i]))))
				decay := exp(-r)
				value[i], slope[i] = (1+r+shape[1]*r*r)*decay, (shape[2]+shape[3]*r)*decay
			}
		},
		cubic:       cubic[T],
		cubicSlopes: cubicSlopes[T],
	}
}

// accumulate adds sign·A·B to C, half a row at a time, so that the sums stay in registers.
func accumulate[T Float](c []T, sign T, a []T, rowStride, colStride int, b []T) {
	const half = Lanes / 2
	for at := 0; at+half <= len(c); at += half {
		var s0, s1, s2, s3, s4, s5, s6, s7 T
		for i, j := at/Lanes*rowStride, at%Lanes; j+half <= len(b); i, j = i+colStride, j+Lanes {
			x, y := a[i], (*[half]T)(b[j:j+half])
			s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
			s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
		}
		for j, sum := range [half]T{s0, s1, s2, s3, s4, s5, s6, s7} {
			c[at+j] += sign * sum
		}
	}
}

func substituteForward(x, u []float64) {
	for i := range Lanes {
		solveRow(x[i*Lanes:][:Lanes], u[i*Lanes+i], u[i:], Lanes, x[:i*Lanes])
	}
}

func substituteBackward(x, u []float64) {
	for i := Lanes - 1; i >= 0; i-- {
		solveRow(x[i*Lanes:][:Lanes], u[i*Lanes+i], u[i*Lanes+i+1:], 1, x[(i+1)*Lanes:])
	}
}

func solveRow(row []float64, reciprocal float64, coefficients []float64, stride int, solved []float64) {
	accumulate(row, -1, coefficients, 0, stride, solved)
	for j := range row {
		row[j] *= reciprocal
	}
}

// spline returns f(h) and −f′(h) of [Cubic].
func spline[T Float](h T) (f, slope T) {
	a, b := max(0, 1-h), max(0, 1-2*h)
	return 2*a*a*a - b*b*b, 6 * (a*a - b*b)
}

func cubic[T Float](value, runs []T, stride int, points []T) {
	for i := range value {
		f, _ := spline(T(math.Abs(float64(runs[i/Lanes*stride] - points[i%Lanes]))))
		value[i] *= f
	}
}

func cubicSlopes[T Float](byPoint, byLength, weighted, runs []T, stride int, points []T) {
	const tiny = 1e-30 // where f is zero, so is its slope
	clear(byPoint)
	clear(byLength)
	for i, weight := range weighted {
		gap := float64(runs[i/Lanes*stride] - points[i%Lanes])
		f, slope := spline(T(math.Abs(gap)))
		term := weight * slope / max(f, tiny)
		byPoint[i%Lanes] += term * T(math.Copysign(1, gap))
		byLength[i%Lanes] += term * T(math.Abs(gap))
	}
}
