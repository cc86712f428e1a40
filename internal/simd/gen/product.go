package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type mode int

const (
	set mode = iota
	add
	subtract
)

// product emits C = A·B, C += A·B or C −= A·B for panels B and C. It takes the
// rows of C in tiles that stay in registers while the whole sum runs.
func (v variant) product(name string, how mode) {
	v.function(name, "c, a []T, rowStride, colStride int, b []T")
	t := tiler{
		variant: v, how: how,
		c: base("c"), a: base("a"), b: base("b"), depth: length("b"),
		rowStride: v.stride("rowStride"), colStride: v.stride("colStride"),
	}
	left := length("c")
	// Two FMA units with a latency of four need at least eight sums in flight.
	// AVX2 has registers for twelve.
	for rows := pick(v.vectorBytes == 32, 6, 8); rows > 0; rows-- {
		while(left, rows*lanes, func() {
			across := pick(v.perRow()*rows > 8, min(2, v.perRow()), v.perRow())
			for first := 0; first < v.perRow(); first += across {
				t.tile(rows, first, across)
			}
			for range rows {
				build.ADDQ(t.rowStride, t.a)
			}
			advance(rows*v.rowBytes(), t.c)
		})
	}
	finish()
}

type tiler struct {
	variant
	how                                  mode
	c, a, b, depth, rowStride, colStride reg.Register
}

// tile emits the sum for the given rows of C, and across vectors from first.
func (t tiler) tile(rows, first, across int) {
	sums := make([][]reg.VecVirtual, rows)
	for r := range sums {
		for i := range across {
			if t.how == set {
				sums[r] = append(sums[r], t.zero())
			} else {
				sums[r] = append(sums[r], t.load(t.at(t.c, r, first+i)))
			}
		}
	}
	// An address reaches 0, 1 or 2 strides from its base, so one pointer serves three rows.
	triples := []reg.Register{copied(t.a)}
	for len(triples)*3 < rows {
		next := build.GP64()
		build.LEAQ(operand.Mem{Base: triples[len(triples)-1], Index: t.rowStride, Scale: 2}, next)
		build.ADDQ(t.rowStride, next)
		triples = append(triples, next)
	}
	b, left := copied(t.b), copied(t.depth)
	step := func(ahead int) {
		row := make([]reg.VecVirtual, across)
		for i := range row {
			row[i] = t.load(t.at(b, ahead, first+i))
		}
		for r := range rows {
			element := operand.Mem{Base: triples[r/3]}
			if r%3 > 0 {
				element.Index, element.Scale = t.rowStride, uint8(r%3)
			}
			a := t.broadcast(element)
			for i := range row {
				pick(t.how == subtract, t.mulSub, t.mulAdd)(row[i], a, sums[r][i])
			}
		}
		for _, p := range triples {
			build.ADDQ(t.colStride, p)
		}
	}
	for _, unroll := range pick(rows >= 4, []int{2, 1}, []int{1}) {
		while(left, unroll*lanes, func() {
			for ahead := range unroll {
				step(ahead)
			}
			advance(unroll*t.rowBytes(), b)
		})
	}
	for r := range sums {
		for i, sum := range sums[r] {
			t.move(sum, t.at(t.c, r, first+i))
		}
	}
}

// substitute emits the solution, in place, of Uᵀx = b or Ux = b for one block.
// Rows go in pairs, which halves the loads of the rows already solved.
func (v variant) substitute(name string, backward bool) {
	v.function(name, "x, u []T")
	x, u := base("x"), base("u")
	index := func(i int) int { return pick(backward, lanes-1-i, i) }
	entry := func(i, j int) reg.VecVirtual {
		i, j = index(i), index(j)
		return v.broadcast(operand.Mem{Base: u, Disp: (min(i, j)*lanes + max(i, j)) * v.floatBytes})
	}
	for r := 0; r < lanes; r += 2 {
		var upper, lower []reg.VecVirtual
		for i := range v.perRow() {
			upper = append(upper, v.load(v.at(x, index(r), i)))
			lower = append(lower, v.load(v.at(x, index(r+1), i)))
		}
		for solved := range r {
			first, second := entry(solved, r), entry(solved, r+1)
			for i := range upper {
				known := v.load(v.at(x, index(solved), i))
				v.mulSub(known, first, upper[i])
				v.mulSub(known, second, lower[i])
			}
		}
		first, between, second := entry(r, r), entry(r, r+1), entry(r+1, r+1)
		for i := range upper {
			v.mul(first, upper[i], upper[i])
			v.move(upper[i], v.at(x, index(r), i))
			v.mulSub(upper[i], between, lower[i])
			v.mul(second, lower[i], lower[i])
			v.move(lower[i], v.at(x, index(r+1), i))
		}
	}
	finish()
}
