package main

import "math"

// spline holds the constants of f(h) = 2a³ − b³, with a = (1 − h)₊ and b = (1 − 2h)₊.
type spline struct {
	variant
	signBit, one, nought vector
}

func (v variant) spline() spline {
	return spline{v, v.constant(math.Copysign(0, -1)), v.constant(1), v.zero()}
}

// at returns, for the gap run − point, its sign bit, its size h, f(h), and a² − b² = −f′(h)/6.
func (s spline) at(run vector, point operand, withSlope bool) (sign, h, f, slope vector) {
	sign, h, f, slope = s.vector(), s.vector(), s.vector(), s.vector()
	b, b2 := s.vector(), s.vector()
	s.sub(point, run, h)
	s.and(s.signBit, h, sign)
	s.xor(sign, h, h)
	s.sub(h, s.one, f)
	s.sub(h, f, b)
	s.max(f, s.nought, f)
	s.max(b, s.nought, b)
	s.mul(f, f, slope)
	s.mul(b, b, b2)
	s.add(f, f, f)
	s.mul(slope, f, f)
	s.mulSub(b2, b, f)
	if withSlope {
		s.sub(b2, slope, slope)
	}
	return sign, h, f, slope
}

func (v variant) cubic() {
	v.function("cubic", "value, runs []T, stride int, points []T")
	value, runs, points, stride := v.base("value"), v.base("runs"), v.base("points"), v.stride("stride")
	s := v.spline()
	v.while(v.length("value"), lanes, func() {
		run := v.broadcast(memory{base: runs})
		for i := range v.perRow() {
			_, _, f, _ := s.at(run, v.at(points, 0, i), false)
			v.mul(v.at(value, 0, i), f, f)
			v.move(f, v.at(value, 0, i))
		}
		v.advance(v.rowBytes(), value)
		v.advanceBy(stride, runs)
	})
	v.finish()
}

func (v variant) cubicSlopes() {
	v.function("cubicSlopes", "byPoint, byLength, weighted, runs []T, stride int, points []T")
	byPoint, byLength, points, stride := v.base("byPoint"), v.base("byLength"), v.base("points"), v.stride("stride")
	s, tiny := v.spline(), v.constant(1e-30)
	for i := range v.perRow() {
		weighted, runs, point := v.base("weighted"), v.base("runs"), v.load(v.at(points, 0, i))
		pointSum, lengthSum := v.zero(), v.zero()
		v.while(v.length("weighted"), lanes, func() {
			sign, h, f, term := s.at(v.broadcast(memory{base: runs}), point, true)
			v.max(f, tiny, f)
			v.div(f, term, term)
			v.mul(v.at(weighted, 0, i), term, term)
			v.mulAdd(term, h, lengthSum)
			v.xor(sign, term, term)
			v.add(term, pointSum, pointSum)
			v.advance(v.rowBytes(), weighted)
			v.advanceBy(stride, runs)
		})
		six := v.constant(6)
		v.mul(six, pointSum, pointSum)
		v.move(pointSum, v.at(byPoint, 0, i))
		v.mul(six, lengthSum, lengthSum)
		v.move(lengthSum, v.at(byLength, 0, i))
	}
	v.finish()
}
