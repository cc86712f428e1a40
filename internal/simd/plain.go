package simd

import "math"

// plain holds the Go twins, which define what the assembly must compute.
var plain = &level{
	name: "go", supported: true,
	double: plainKernels[float64](-200), single: plainKernels[float32](-40),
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
		addScaledColumns: func(dst, a, weights []T) {
			for i := range dst {
				dst[i] += a[i] * weights[i%Lanes]
			}
		},
		exp: func(x []T) {
			for i := range x {
				x[i] = exp(x[i])
			}
		},
		tanh: func(x []T) {
			for i, v := range x {
				e := exp(-2 * max(v, -v))
				x[i] = T(math.Copysign(float64((1-e)/(1+e)), float64(v)))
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
		forward:     substituteForward[T],
		backward:    substituteBackward[T],
	}
}

// accumulate adds sign·A·B to C. Four terms of the sum go into a row of C at a
// time, which keeps the loop free of index checks and its few values in registers.
func accumulate[T Float](c []T, sign T, a []T, rowStride, colStride int, b []T) {
	for first := 0; len(c) >= Lanes; c, first = c[Lanes:], first+rowStride {
		row, rest, at := (*[Lanes]T)(c), b, first
		for ; len(rest) >= 4*Lanes; rest, at = rest[4*Lanes:], at+4*colStride {
			y := (*[4 * Lanes]T)(rest)
			x0, x1, x2, x3 := sign*a[at], sign*a[at+colStride], sign*a[at+2*colStride], sign*a[at+3*colStride]
			for j := 0; j < Lanes; j += 4 {
				row[j] += x0*y[j] + x1*y[Lanes+j] + x2*y[2*Lanes+j] + x3*y[3*Lanes+j]
				row[j+1] += x0*y[j+1] + x1*y[Lanes+j+1] + x2*y[2*Lanes+j+1] + x3*y[3*Lanes+j+1]
				row[j+2] += x0*y[j+2] + x1*y[Lanes+j+2] + x2*y[2*Lanes+j+2] + x3*y[3*Lanes+j+2]
				row[j+3] += x0*y[j+3] + x1*y[Lanes+j+3] + x2*y[2*Lanes+j+3] + x3*y[3*Lanes+j+3]
			}
		}
		for ; len(rest) >= Lanes; rest, at = rest[Lanes:], at+colStride {
			x := sign * a[at]
			for j, y := range (*[Lanes]T)(rest) {
				row[j] += x * y
			}
		}
	}
}

func substituteForward[T Float](x, u []T) {
	for i := range Lanes {
		solveRow(x[i*Lanes:][:Lanes], u[i*Lanes+i], u[i:], Lanes, x[:i*Lanes])
	}
}

func substituteBackward[T Float](x, u []T) {
	for i := Lanes - 1; i >= 0; i-- {
		solveRow(x[i*Lanes:][:Lanes], u[i*Lanes+i], u[i*Lanes+i+1:], 1, x[(i+1)*Lanes:])
	}
}

func solveRow[T Float](row []T, reciprocal T, coefficients []T, stride int, solved []T) {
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
