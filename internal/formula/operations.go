package formula

// operation acts on one number from each operand for every point.
type operation struct {
	forward func(dst, a, b, c []float64)
	// backward stores in da, db and dc the weights times the derivatives along the operands. It is nil where those are zero.
	backward func(da, db, dc, weights, a, b, c []float64)
}

// chain applies the chain rule, in which a factor of zero wins over an infinite
// one on either side: max(1, sqrt(x)) is flat at x = 0, and sqrt(0*x) everywhere.
func chain(weight, slope float64) float64 {
	if weight == 0 || slope == 0 {
		return 0
	}
	return weight * slope
}

// unary returns the operation of a function of one number, given its derivative, which may be nil for zero.
func unary(value, slope func(a float64) float64) *operation {
	op := &operation{forward: func(dst, a, _, _ []float64) {
		for p := range dst {
			dst[p] = value(a[p])
		}
	}}
	if slope != nil {
		op.backward = func(da, _, _, weights, a, _, _ []float64) {
			for p, weight := range weights {
				da[p] = chain(weight, slope(a[p]))
			}
		}
	}
	return op
}

// binary is [unary] for a function of two numbers.
func binary(value func(a, b float64) float64, slopes func(a, b float64) (da, db float64)) *operation {
	op := &operation{forward: func(dst, a, b, _ []float64) {
		for p := range dst {
			dst[p] = value(a[p], b[p])
		}
	}}
	if slopes != nil {
		op.backward = func(da, db, _, weights, a, b, _ []float64) {
			for p, weight := range weights {
				byA, byB := slopes(a[p], b[p])
				da[p], db[p] = chain(weight, byA), chain(weight, byB)
			}
		}
	}
	return op
}

// The commonest operations have loops of their own, without a call for each point.
var (
	plus, minus = sum(1), sum(-1)
	times       = &operation{
		func(dst, a, b, _ []float64) {
			for p := range dst {
				dst[p] = a[p] * b[p]
			}
		},
		func(da, db, _, weights, a, b, _ []float64) {
			for p, weight := range weights {
				da[p], db[p] = chain(weight, b[p]), chain(weight, a[p])
			}
		},
	}
	// choice is a ? b : c.
	choice = &operation{
		func(dst, a, b, c []float64) {
			for p := range dst {
				if dst[p] = c[p]; holds(a[p]) {
					dst[p] = b[p]
				}
			}
		},
		func(_, db, dc, weights, a, _, _ []float64) {
			for p, weight := range weights {
				if holds(a[p]) {
					db[p] = weight
				} else {
					dc[p] = weight
				}
			}
		},
	}
)

func sum(sign float64) *operation {
	return &operation{
		func(dst, a, b, _ []float64) {
			for p := range dst {
				dst[p] = a[p] + sign*b[p]
			}
		},
		func(da, db, _, weights, _, _, _ []float64) {
			for p, weight := range weights {
				da[p], db[p] = weight, sign*weight
			}
		},
	}
}

// holds is false for 0 and for NaN.
func holds(v float64) bool { return v > 0 || v < 0 }

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
