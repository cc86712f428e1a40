package main

import "math"

func (v variant) multiply() {
	v.function("multiply", "dst, a, b []T")
	dst, a, b := v.base("dst"), v.base("a"), v.base("b")
	v.while(v.length("dst"), lanes, func() {
		for i := range v.perRow() {
			x := v.load(v.at(a, 0, i))
			v.mul(v.at(b, 0, i), x, x)
			v.move(x, v.at(dst, 0, i))
		}
		v.advance(v.rowBytes(), dst, a, b)
	})
	v.finish()
}

func (v variant) scaleRows() {
	v.function("scaleRows", "dst, a, weights []T")
	dst, a, weights := v.base("dst"), v.base("a"), v.base("weights")
	v.while(v.length("dst"), lanes, func() {
		weight := v.factor(memory{base: weights})
		for i := range v.perRow() {
			x := v.vector()
			v.mul(v.at(a, 0, i), weight, x)
			v.move(x, v.at(dst, 0, i))
		}
		v.advance(v.rowBytes(), dst, a)
		v.advance(v.floatBytes(), weights)
	})
	v.finish()
}

func (v variant) addScaledColumns() {
	v.function("addScaledColumns", "dst, a, weights []T")
	dst, a, at := v.base("dst"), v.base("a"), v.base("weights")
	weights := make([]vector, v.perRow())
	for i := range weights {
		weights[i] = v.load(v.at(at, 0, i))
	}
	v.while(v.length("dst"), lanes, func() {
		for i, weight := range weights {
			x := v.load(v.at(dst, 0, i))
			v.mulAdd(v.at(a, 0, i), weight, x)
			v.move(x, v.at(dst, 0, i))
		}
		v.advance(v.rowBytes(), dst, a)
	})
	v.finish()
}

// each calls emit for every interleaved vector with one constant in a register.
func (v variant) each(value float64, emit func(i int, c vector)) {
	c := v.constant(value)
	for i := range v.interleaved {
		emit(i, c)
	}
}

// exponentials returns exp(x) = 2ⁿ·exp(r) for x = n·ln 2 + r, and overwrites x.
// Adding 1.5·2^mantissa rounds x/ln 2 to n and leaves n in the low bits, from
// where a shift moves it into the exponent field. exp(r) is its Taylor series,
// which for |r| ≤ ln 2 / 2 reaches the rounding error at the given degree.
func (v variant) exponentials(x []vector) []vector {
	mantissa, degree := pick(v.double(), 52, 23), pick(v.double(), 12, 6)
	rounder := math.Ldexp(1.5, mantissa)
	const ln2High = 0.693359375 // few bits, so that n·ln2High is exact
	n, p := make([]vector, len(x)), make([]vector, len(x))

	v.each(pick(v.double(), -200.0, -40.0), func(i int, floor vector) { v.max(x[i], floor, x[i]) })
	v.each(math.Log2E, func(i int, c vector) {
		n[i] = v.constant(rounder)
		v.mulAdd(c, x[i], n[i])
	})
	v.each(rounder, func(i int, c vector) {
		p[i] = v.vector()
		v.sub(c, n[i], p[i])
	})
	for _, part := range []float64{ln2High, math.Ln2 - ln2High} {
		v.each(part, func(i int, c vector) { v.mulSub(c, p[i], x[i]) })
	}
	v.each(1/math.Gamma(float64(degree+1)), func(i int, c vector) { v.move(c, p[i]) })
	for power := degree - 1; power >= 0; power-- {
		v.each(1/math.Gamma(float64(power+1)), func(i int, c vector) { p[i] = v.horner(c, x[i], p[i]) })
	}
	for i := range p {
		v.shiftLeft(mantissa, n[i])
		v.addBits(n[i], p[i], p[i])
	}
	return p
}

func (v variant) exp() {
	v.function("exp", "x []T")
	p := v.base("x")
	v.while(v.length("x"), v.interleaved*v.vectorBytes/v.floatBytes(), func() {
		x := make([]vector, v.interleaved)
		for i := range x {
			x[i] = v.load(v.at(p, 0, i))
		}
		for i, e := range v.exponentials(x) {
			v.move(e, v.at(p, 0, i))
		}
		v.advance(v.interleaved*v.vectorBytes, p)
	})
	v.finish()
}

// tanh gives ±(1 − e)/(1 + e), with e = exp(−2|x|).
func (v variant) tanh() {
	v.function("tanh", "x []T")
	p := v.base("x")
	v.while(v.length("x"), v.interleaved*v.vectorBytes/v.floatBytes(), func() {
		x := make([]vector, v.interleaved)
		v.each(math.Copysign(0, -1), func(i int, signBit vector) {
			sign := v.vector()
			x[i] = v.load(v.at(p, 0, i))
			v.and(signBit, x[i], sign)
			v.xor(signBit, sign, sign)
			v.xor(sign, x[i], x[i])
			v.add(x[i], x[i], x[i])
		})
		decays := v.exponentials(x)
		one, signBit := v.constant(1), v.constant(math.Copysign(0, -1))
		for i, e := range decays {
			ratio, sign := v.vector(), v.vector()
			v.sub(e, one, ratio)
			v.add(one, e, e)
			v.div(e, ratio, ratio)
			v.and(v.at(p, 0, i), signBit, sign)
			v.xor(sign, ratio, ratio)
			v.move(ratio, v.at(p, 0, i))
		}
		v.advance(v.interleaved*v.vectorBytes, p)
	})
	v.finish()
}

func (v variant) matern() {
	v.function("matern", "value, slope, shape []T")
	value, slope, shape := v.base("value"), v.base("slope"), v.base("shape")
	coefficient := func(i int) vector { return v.broadcast(memory{base: shape, offset: i * v.floatBytes()}) }
	v.while(v.length("value"), v.interleaved*v.vectorBytes/v.floatBytes(), func() {
		x := make([]vector, v.interleaved)
		zero, scale := v.zero(), coefficient(0)
		for i := range x {
			x[i] = v.vector()
			v.mul(v.at(value, 0, i), scale, x[i])
			v.max(x[i], zero, x[i])
			v.sqrt(x[i])
			v.move(x[i], v.at(slope, 0, i)) // r waits in memory while the registers hold its exponential
			v.sub(x[i], zero, x[i])
		}
		decays := v.exponentials(x)
		one, square, constant, linear := v.constant(1), coefficient(1), coefficient(2), coefficient(3)
		for i, decay := range decays {
			r, k, g := v.load(v.at(slope, 0, i)), v.load(square), v.load(linear)
			k = v.horner(one, r, k)
			k = v.horner(one, r, k)
			v.mul(decay, k, k)
			v.move(k, v.at(value, 0, i))
			g = v.horner(constant, r, g)
			v.mul(decay, g, g)
			v.move(g, v.at(slope, 0, i))
		}
		v.advance(v.interleaved*v.vectorBytes, value, slope)
	})
	v.finish()
}
