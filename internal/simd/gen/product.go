package main

type mode int

const (
	set mode = iota
	add
	subtract
)

// lookAhead is how many bytes ahead a subtracting product asks for A. There A is a Cholesky factor, which is read
// in order from beyond the caches. The hardware's own prefetching delivers only a third of the rate that is needed.
const lookAhead = 12 << 10

// product emits C = A·B, C += A·B or C −= A·B for panels B and C. It takes the
// rows of C in tiles that stay in registers while the whole sum runs.
func (v variant) product(name string, how mode) {
	v.function(name, "c, a []T, rowStride, colStride int, b []T")
	t := tiler{
		variant: v, how: how,
		c: v.base("c"), a: v.base("a"), b: v.base("b"), depth: v.length("b"),
		rowStride: v.stride("rowStride"), colStride: v.stride("colStride"),
	}
	left := v.length("c")
	tiles := func(rows, least int) {
		v.repeat(left, rows*lanes, least*lanes, func() {
			across := pick(v.perRow()*rows > v.inFlight, min(v.tileVectors, v.perRow()), v.perRow())
			for first := 0; first < v.perRow(); first += across {
				t.tile(rows, first, across)
			}
			for range rows {
				v.advanceBy(t.rowStride, t.a)
			}
			v.advance(rows*v.rowBytes(), t.c)
		})
	}
	// A tile of a few rows takes as long as a full one. Where a row is one vector, the last tile has room for them.
	last := pick(v.perRow() == 1, v.tileRows*3/2, v.tileRows)
	if last > v.tileRows {
		tiles(v.tileRows, last+1)
	}
	for rows := last; rows > 0; rows-- {
		tiles(rows, rows)
	}
	v.finish()
}

type tiler struct {
	variant
	how                                  mode
	c, a, b, depth, rowStride, colStride scalar
}

// tile emits the sum for the given rows of C, and across vectors from first.
func (t tiler) tile(rows, first, across int) {
	sums := make([][]vector, rows)
	for r := range sums {
		for i := range across {
			if t.how == set {
				sums[r] = append(sums[r], t.zero())
			} else {
				sums[r] = append(sums[r], t.load(t.at(t.c, r, first+i)))
			}
		}
	}
	pointers := []scalar{t.copied(t.a)} // to every reach-th row of A
	for len(pointers)*t.reach < rows {
		next := t.address(memory{base: pointers[len(pointers)-1], index: t.rowStride, scale: t.reach - 1})
		t.advanceBy(t.rowStride, next)
		pointers = append(pointers, next)
	}
	b, left := t.copied(t.b), t.copied(t.depth)
	step := func(ahead int) {
		row := make([]vector, across)
		for i := range row {
			row[i] = t.load(t.at(b, ahead, first+i))
		}
		for r := range rows {
			element := memory{base: pointers[r/t.reach]}
			if r%t.reach > 0 {
				element.index, element.scale = t.rowStride, r%t.reach
			}
			a := t.factor(element)
			for i := range row {
				pick(t.how == subtract, t.mulSub, t.mulAdd)(row[i], a, sums[r][i])
			}
		}
		if t.how == subtract && t.double() && rows > 1 && first == 0 {
			t.prefetch(memory{base: pointers[0], offset: lookAhead})
		}
		for _, p := range pointers {
			t.advanceBy(t.colStride, p)
		}
	}
	for _, unroll := range pick(rows >= 4, []int{2, 1}, []int{1}) {
		t.while(left, unroll*lanes, func() {
			for ahead := range unroll {
				step(ahead)
			}
			t.advance(unroll*t.rowBytes(), b)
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
	x, u := v.base("x"), v.base("u")
	index := func(i int) int { return pick(backward, lanes-1-i, i) }
	entry := func(i, j int) vector {
		i, j = index(i), index(j)
		return v.factor(memory{base: u, offset: (min(i, j)*lanes + max(i, j)) * v.floatBytes()})
	}
	for r := 0; r < lanes; r += 2 {
		var upper, lower []vector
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
	v.finish()
}
