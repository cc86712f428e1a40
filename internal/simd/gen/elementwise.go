package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// interleaved is the number of vectors whose exponentials are in flight at once.
const interleaved = 4

func (v variant) multiply() {
	v.function("multiply", "dst, a, b []T")
	dst, a, b := base("dst"), base("a"), base("b")
	while(length("dst"), lanes, func() {
		for i := range v.perRow() {
			x := v.load(v.at(a, 0, i))
			v.mul(v.at(b, 0, i), x, x)
			v.move(x, v.at(dst, 0, i))
		}
		advance(v.rowBytes(), dst, a, b)
	})
	finish()
}

func (v variant) scaleRows() {
	v.function("scaleRows", "dst, a, weights []T")
	dst, a, weights := base("dst"), base("a"), base("weights")
	while(length("dst"), lanes, func() {
		weight := v.broadcast(operand.Mem{Base: weights})
		for i := range v.perRow() {
			x := v.vector()
			v.mul(v.at(a, 0, i), weight, x)
			v.move(x, v.at(dst, 0, i))
		}
		advance(v.rowBytes(), dst, a)
		advance(v.floatBytes, weights)
	})
	finish()
}

// each calls emit for every interleaved vector with one constant in a register.
func (v variant) each(value float64, emit func(i int, c reg.VecVirtual)) {
	c := v.constant(value)
	for i := range interleaved {
		emit(i, c)
	}
}

// exponentials returns exp(x) = 2ⁿ·exp(r) for x = n·ln 2 + r, and overwrites x.
// Adding 1.5·2^mantissa rounds x/ln 2 to n and leaves n in the low bits, from
// where a shift moves it into the exponent field. exp(r) is its Taylor series,
// which for |r| ≤ ln 2 / 2 reaches the rounding error at the given degree.
func (v variant) exponentials(x [interleaved]reg.VecVirtual) (p [interleaved]reg.VecVirtual) {
	mantissa, degree := pick(v.double(), 52, 23), pick(v.double(), 12, 6)
	rounder := math.Ldexp(1.5, mantissa)
	const ln2High = 0.693359375 // few bits, so that n·ln2High is exact
	var n [interleaved]reg.VecVirtual

	v.each(pick(v.double(), -200.0, -40.0), func(i int, floor reg.VecVirtual) { v.max(x[i], floor, x[i]) })
	v.each(math.Log2E, func(i int, c reg.VecVirtual) {
		n[i] = v.constant(rounder)
		v.mulAdd(c, x[i], n[i])
	})
	v.each(rounder, func(i int, c reg.VecVirtual) {
		p[i] = v.vector()
		v.sub(c, n[i], p[i])
	})
	for _, part := range []float64{ln2High, math.Ln2 - ln2High} {
		v.each(part, func(i int, c reg.VecVirtual) { v.mulSub(c, p[i], x[i]) })
	}
	v.each(1/math.Gamma(float64(degree+1)), func(i int, c reg.VecVirtual) { v.move(c, p[i]) })
	for power := degree - 1; power >= 0; power-- {
		v.each(1/math.Gamma(float64(power+1)), func(i int, c reg.VecVirtual) { v.horner(c, x[i], p[i]) })
	}
	for i := range p {
		pick(v.double(), build.VPSLLQ, build.VPSLLD)(operand.U8(mantissa), n[i], n[i])
		pick(v.double(), build.VPADDQ, build.VPADDD)(n[i], p[i], p[i])
	}
	return p
}

func (v variant) exp() {
	v.function("exp", "x []T")
	p := base("x")
	while(length("x"), interleaved*v.vectorBytes/v.floatBytes, func() {
		var x [interleaved]reg.VecVirtual
		for i := range x {
			x[i] = v.load(v.at(p, 0, i))
		}
		for i, e := range v.exponentials(x) {
			v.move(e, v.at(p, 0, i))
		}
		advance(interleaved*v.vectorBytes, p)
	})
	finish()
}

func (v variant) matern() {
	v.function("matern", "value, slope, shape []T")
	value, slope, shape := base("value"), base("slope"), base("shape")
	coefficient := func(i int) reg.VecVirtual { return v.broadcast(operand.Mem{Base: shape, Disp: i * v.floatBytes}) }
	while(length("value"), interleaved*v.vectorBytes/v.floatBytes, func() {
		var x [interleaved]reg.VecVirtual
		zero, scale := v.zero(), coefficient(0)
		for i := range x {
			x[i] = v.vector()
			v.mul(v.at(value, 0, i), scale, x[i])
			v.max(x[i], zero, x[i])
			v.sqrt(x[i], x[i])
			v.move(x[i], v.at(slope, 0, i)) // r waits in memory while the registers hold its exponential
			v.sub(x[i], zero, x[i])
		}
		decays := v.exponentials(x)
		one, square, constant, linear := v.constant(1), coefficient(1), coefficient(2), coefficient(3)
		for i, decay := range decays {
			r, k, g := v.load(v.at(slope, 0, i)), v.load(square), v.load(linear)
			v.horner(one, r, k)
			v.horner(one, r, k)
			v.mul(decay, k, k)
			v.move(k, v.at(value, 0, i))
			v.horner(constant, r, g)
			v.mul(decay, g, g)
			v.move(g, v.at(slope, 0, i))
		}
		advance(interleaved*v.vectorBytes, value, slope)
	})
	finish()
}
