package calibrate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// covariance is the m × m matrix
//
//	diag(diagonal) + Σ patches + Σ f fᵀ over the f in lowRank,
//
// which is never formed. Its parts are shared between copies and never modified.
type covariance struct {
	diagonal []float64
	patches  []patch // they may overlap
	lowRank  [][]float64
}

// patch is a dense symmetric matrix on some rows, which are in increasing order.
type patch struct {
	rows   []int
	matrix *mat.Dense
}

// newPatch fills a patch from its entries, indexed as the whole covariance.
func newPatch(members []int, entry func(i, j int) float64) patch {
	p := patch{members, mat.NewDense(len(members), len(members), nil)}
	for a, i := range members {
		for b, j := range members[:a+1] {
			v := entry(i, j)
			p.matrix.Set(a, b, v)
			p.matrix.Set(b, a, v)
		}
	}
	return p
}

func (c covariance) plus(d covariance) covariance {
	sum := covariance{slices.Clone(c.diagonal), slices.Concat(c.patches, d.patches), slices.Concat(c.lowRank, d.lowRank)}
	if d.diagonal != nil {
		floats.Add(sum.diagonal, d.diagonal)
	}
	return sum
}

// subset returns the covariance of some rows, given in increasing order.
func (c covariance) subset(keep []int) covariance {
	sub := covariance{diagonal: lists.Pick(c.diagonal, keep)}
	for _, f := range c.lowRank {
		if part := lists.Pick(f, keep); floats.Norm(part, math.Inf(1)) > 0 {
			sub.lowRank = append(sub.lowRank, part)
		}
	}
	for _, p := range c.patches {
		if members := lists.Among(p.rows, keep); len(members) == len(p.rows) {
			sub.patches = append(sub.patches, patch{members, p.matrix})
		} else if members != nil {
			within := lists.Among(lists.Pick(keep, members), p.rows)
			part := mat.NewDense(len(within), len(within), nil)
			for a, i := range within {
				part.SetRow(a, lists.Pick(p.matrix.RawRowView(i), within))
			}
			sub.patches = append(sub.patches, patch{members, part})
		}
	}
	return sub
}

// variances returns the whole matrix's diagonal.
func (c covariance) variances() []float64 {
	v := slices.Clone(c.diagonal)
	for _, p := range c.patches {
		for a, i := range p.rows {
			v[i] += p.matrix.At(a, a)
		}
	}
	for _, f := range c.lowRank {
		for i, x := range f {
			v[i] += x * x
		}
	}
	return v
}

// times returns the matrix times x.
func (c covariance) times(x []float64) []float64 {
	y := floats.MulTo(make([]float64, len(x)), c.diagonal, x)
	for _, p := range c.patches {
		part := lists.Pick(x, p.rows)
		for a, i := range p.rows {
			y[i] += floats.Dot(p.matrix.RawRowView(a), part)
		}
	}
	for _, f := range c.lowRank {
		floats.AddScaled(y, floats.Dot(f, x), f)
	}
	return y
}

// largestBlock bounds the rows that correlation lengths may tie together:
// their matrix takes 200 MB. A covariance that the user gave whole is exempt.
const largestBlock = 5000

// blocks merges overlapping patches and the diagonal under them into new,
// disjoint patches.
func (c covariance) blocks() ([]patch, error) {
	root := lists.Indices(len(c.diagonal))
	find := func(i int) int {
		for ; root[i] != i; i = root[i] {
			root[i] = root[root[i]]
		}
		return i
	}
	limit, covered := largestBlock, make([]bool, len(root))
	for _, p := range c.patches {
		limit = max(limit, len(p.rows))
		for _, i := range p.rows {
			root[find(i)], covered[i] = find(p.rows[0]), true
		}
	}
	var blocks []patch
	blockOf, place := map[int]int{}, make([]int, len(root))
	for i := range root {
		if !covered[i] {
			continue
		}
		b, known := blockOf[find(i)]
		if !known {
			b, blocks = len(blocks), append(blocks, patch{})
			blockOf[find(i)] = b
		}
		place[i], blocks[b].rows = len(blocks[b].rows), append(blocks[b].rows, i)
	}
	for b := range blocks {
		n := len(blocks[b].rows)
		if n > limit {
			return nil, errBlockSize(n)
		}
		blocks[b].matrix = mat.NewDense(n, n, nil)
		for a, i := range blocks[b].rows {
			blocks[b].matrix.Set(a, a, c.diagonal[i])
		}
	}
	for _, p := range c.patches {
		block := blocks[blockOf[find(p.rows[0])]].matrix
		for a, i := range p.rows {
			row := block.RawRowView(place[i])
			for b, v := range p.matrix.RawRowView(a) {
				row[place[p.rows[b]]] += v
			}
		}
	}
	return blocks, nil
}

func errBlockSize(n int) error {
	return fmt.Errorf("%d observables are correlated in x with one another, and the limit is %d: split them into groups",
		n, largestBlock)
}

// asymmetryLimit is the difference between mirrored correlations that is put
// down to the rounding of a printed table.
const asymmetryLimit = 1e-6

// checkCovariance says, by the names of its rows, why a is not a covariance.
func checkCovariance(a *mat.Dense, names []string) error {
	for i, name := range names {
		if !positive(a.At(i, i)) {
			return fmt.Errorf("the variance of %s is %g, and must be above 0", name, a.At(i, i))
		}
		for j, other := range names[:i] {
			scale := math.Sqrt(a.At(i, i)) * math.Sqrt(a.At(j, j))
			if !(math.Abs(a.At(i, j)-a.At(j, i)) <= asymmetryLimit*scale) {
				return fmt.Errorf("the covariance is not symmetric: row %s has %g for %s, and row %[3]s has %g for %[1]s",
					name, a.At(i, j), other, a.At(j, i))
			}
			if r := a.At(i, j) / scale; math.Abs(r) >= 1 {
				return fmt.Errorf("the covariance is not positive definite: %s and %s have a correlation of %.4g", other, name, r)
			}
		}
	}
	l := mat.DenseCopyOf(a)
	bad := linalg.FactorLower(l)
	if bad < 0 {
		return nil
	}
	// The rows at fault are those that weigh most in the regression of the bad
	// row on the ones before it.
	weights := l.RawRowView(bad)[:bad]
	linalg.SolveUpper(l, weights)
	for j := range weights {
		weights[j] = math.Abs(weights[j]) * math.Sqrt(a.At(j, j))
	}
	var partners []string
	heavy := floats.Max(weights) / 4
	for j, name := range names[:bad] {
		if weights[j] >= heavy {
			partners = append(partners, name)
		}
	}
	return fmt.Errorf("the covariance is not positive definite: the row of %s cannot hold together with %s",
		names[bad], fault.List(partners))
}
