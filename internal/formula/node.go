package formula

// node is one operation of a compiled formula.
type node struct {
	value func(x []float64) float64
	// derive adds weight × ∂value/∂x to dst: reverse-mode differentiation that
	// recomputes its operands and so needs no tape.
	derive func(dst, x []float64, weight float64)
	// fixed means that no variable occurs.
	fixed bool
}

func flat([]float64, []float64, float64) {}

func constant(v float64) node {
	return node{value: func([]float64) float64 { return v }, derive: flat, fixed: true}
}

func variable(i int) node {
	return node{
		value:  func(x []float64) float64 { return x[i] },
		derive: func(dst, _ []float64, weight float64) { dst[i] += weight },
	}
}

// unary is a function of one number, with its derivative.
type unary struct{ value, slope func(a float64) float64 }

func (f unary) of(a node) node {
	if a.fixed {
		return constant(f.value(a.value(nil)))
	}
	value, operand := f.value, a.value
	return node{
		value: func(x []float64) float64 { return value(operand(x)) },
		derive: func(dst, x []float64, weight float64) {
			a.chain(dst, x, weight, f.slope(operand(x)))
		},
	}
}

// binary is a function of two numbers, with its partial derivatives.
type binary struct {
	value  func(a, b float64) float64
	slopes func(a, b float64) (da, db float64)
}

func (f binary) of(a, b node) node {
	if a.fixed && b.fixed {
		return constant(f.value(a.value(nil), b.value(nil)))
	}
	value, left, right := f.value, a.value, b.value
	return node{
		value: func(x []float64) float64 { return value(left(x), right(x)) },
		derive: func(dst, x []float64, weight float64) {
			da, db := f.slopes(left(x), right(x))
			a.chain(dst, x, weight, da)
			b.chain(dst, x, weight, db)
		},
	}
}

// chain applies the chain rule, in which a factor of zero wins over an infinite
// one on either side: max(1, sqrt(x)) is flat at x = 0, and sqrt(0*x) everywhere.
func (n node) chain(dst, x []float64, weight, slope float64) {
	if weight != 0 && slope != 0 {
		n.derive(dst, x, weight*slope)
	}
}

func choice(condition, yes, no node) node {
	branch := func(x []float64) *node {
		if holds(condition.value(x)) {
			return &yes
		}
		return &no
	}
	if condition.fixed {
		return *branch(nil)
	}
	return node{
		value:  func(x []float64) float64 { return branch(x).value(x) },
		derive: func(dst, x []float64, weight float64) { branch(x).derive(dst, x, weight) },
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
