// Package covariance computes with covariance matrices that are block-diagonal plus low-rank.
package covariance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// Matrix is the m × m matrix
//
//	diag(Diagonal) + Σ Blocks + Σ f fᵀ over the f in LowRank,
//
// which is never formed. Its parts are shared between copies and never modified.
type Matrix struct {
	Diagonal []float64
	Blocks   []Block // they may overlap
	LowRank  [][]float64
}

// Zero returns the m × m matrix of zeros.
func Zero(m int) Matrix { return Matrix{Diagonal: make([]float64, m)} }

// SD is the square root of a variance that rounding may have made negative.
func SD(variance float64) float64 { return math.Sqrt(max(0, variance)) }

// Block is a dense symmetric matrix on some rows, which are in increasing order.
type Block struct {
	rows   []int
	matrix *mat.Dense
}

// NewBlock fills a block from its entries, indexed as the whole covariance.
func NewBlock(members []int, entry func(i, j int) float64) Block {
	return NewBlockByPlace(members, func(a, b int) float64 { return entry(members[a], members[b]) })
}

// NewBlockByPlace is [NewBlock] for entries that are indexed by their places among the members.
func NewBlockByPlace(members []int, entry func(a, b int) float64) Block {
	p := Block{members, mat.NewDense(len(members), len(members), nil)}
	for a := range members {
		for b := range a + 1 {
			v := entry(a, b)
			p.matrix.Set(a, b, v)
			p.matrix.Set(b, a, v)
		}
	}
	return p
}

// Plus returns the sum. The second matrix may lack a diagonal.
func (c Matrix) Plus(d Matrix) Matrix {
	sum := Matrix{slices.Clone(c.Diagonal), slices.Concat(c.Blocks, d.Blocks), slices.Concat(c.LowRank, d.LowRank)}
	if d.Diagonal != nil {
		floats.Add(sum.Diagonal, d.Diagonal)
	}
	return sum
}

// Subset returns the covariance of some rows, given in increasing order.
func (c Matrix) Subset(keep []int) Matrix {
	sub := Matrix{Diagonal: lists.Pick(c.Diagonal, keep)}
	for _, f := range c.LowRank {
		if part := lists.Pick(f, keep); floats.Norm(part, math.Inf(1)) > 0 {
			sub.LowRank = append(sub.LowRank, part)
		}
	}
	for _, p := range c.Blocks {
		if members := lists.Among(p.rows, keep); len(members) == len(p.rows) {
			sub.Blocks = append(sub.Blocks, Block{members, p.matrix})
		} else if members != nil {
			within := lists.Among(lists.Pick(keep, members), p.rows)
			part := mat.NewDense(len(within), len(within), nil)
			for a, i := range within {
				part.SetRow(a, lists.Pick(p.matrix.RawRowView(i), within))
			}
			sub.Blocks = append(sub.Blocks, Block{members, part})
		}
	}
	return sub
}

// Variances returns the whole matrix's diagonal.
func (c Matrix) Variances() []float64 {
	v := slices.Clone(c.Diagonal)
	for _, p := range c.Blocks {
		for a, i := range p.rows {
			v[i] += p.matrix.At(a, a)
		}
	}
	for _, f := range c.LowRank {
		for i, x := range f {
			v[i] += x * x
		}
	}
	return v
}

// Times returns the matrix times x.
func (c Matrix) Times(x []float64) []float64 {
	y := mat.NewDense(1, len(x), nil)
	c.AddTimesRows(y, mat.NewDense(1, len(x), x))
	return y.RawRowView(0)
}

// AddTimesRows adds the covariance times each row of x to that row of dst.
func (c Matrix) AddTimesRows(dst, x *mat.Dense) {
	for n, row := range linalg.RowViews(dst) {
		for i, v := range x.RawRowView(n) {
			row[i] += c.Diagonal[i] * v
		}
	}
	for _, b := range c.Blocks {
		b.addProduct(dst, x)
	}
	if vectors := c.vectors(); vectors != nil {
		linalg.AddMul(dst, linalg.Mul(x, vectors.T()), vectors)
	}
}

// Scaled returns the covariance of the variables multiplied by these factors.
func (c Matrix) Scaled(factors []float64) Matrix {
	times := func(v []float64) []float64 { return floats.MulTo(make([]float64, len(v)), v, factors) }
	return Matrix{times(times(c.Diagonal)), lists.Map(c.Blocks, func(p Block) Block {
		var m mat.Dense
		m.Apply(func(a, b int, v float64) float64 { return v * factors[p.rows[a]] * factors[p.rows[b]] }, p.matrix)
		return Block{p.rows, &m}
	}), lists.Map(c.LowRank, times)}
}

// LargestBlock bounds the rows that correlation lengths may tie together:
// their matrix takes 200 MB. A covariance that the user gave whole is exempt.
const LargestBlock = 5000

// disjointBlocks merges overlapping blocks, and the diagonal under them, into new ones.
func (c Matrix) disjointBlocks() ([]Block, error) {
	root := lists.Indices(len(c.Diagonal))
	find := func(i int) int {
		for ; root[i] != i; i = root[i] {
			root[i] = root[root[i]]
		}
		return i
	}
	limit, covered := LargestBlock, make([]bool, len(root))
	for _, p := range c.Blocks {
		limit = max(limit, len(p.rows))
		for _, i := range p.rows {
			root[find(i)], covered[i] = find(p.rows[0]), true
		}
	}
	var blocks []Block
	blockOf, place := map[int]int{}, make([]int, len(root))
	for i := range root {
		if !covered[i] {
			continue
		}
		b, known := blockOf[find(i)]
		if !known {
			b, blocks = len(blocks), append(blocks, Block{})
			blockOf[find(i)] = b
		}
		place[i], blocks[b].rows = len(blocks[b].rows), append(blocks[b].rows, i)
	}
	for b := range blocks {
		n := len(blocks[b].rows)
		if n > limit {
			return nil, SizeError(n)
		}
		blocks[b].matrix = mat.NewDense(n, n, nil)
		for a, i := range blocks[b].rows {
			blocks[b].matrix.Set(a, a, c.Diagonal[i])
		}
	}
	for _, p := range c.Blocks {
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

// SizeError gives the number of rows of a block that is too large.
type SizeError int

func (n SizeError) Error() string {
	return fmt.Sprintf("%d observables are correlated in x with one another, and the limit is %d: split them into groups", int(n), LargestBlock)
}

// AddNoise adds to y a normal vector with this covariance.
func (c Matrix) AddNoise(y []float64, random *rand.Rand) error {
	return c.AddNoiseRows(mat.NewDense(1, len(y), y), random)
}

// AddNoiseRows is [Matrix.AddNoise] for every row of x, with one factorisation.
func (c Matrix) AddNoiseRows(x *mat.Dense, random *rand.Rand) error {
	blocks, err := c.disjointBlocks()
	if err != nil {
		return err
	}
	sd := lists.Map(c.Diagonal, SD)
	for _, b := range blocks {
		if bad := linalg.FactorLower(b.matrix); bad >= 0 {
			return SingularError(b.rows[bad])
		}
		for a, i := range b.rows {
			sd[i] = 0
			clear(b.matrix.RawRowView(a)[a+1:])
		}
	}
	rows, size := linalg.Rows(x), len(sd)
	deviates := mat.NewDense(rows, size+len(c.LowRank), nil)
	for n, row := range linalg.RowViews(deviates) {
		for i := range row {
			row[i] = random.NormFloat64()
		}
		for i, y := 0, x.RawRowView(n); i < size; i++ {
			y[i] += sd[i] * row[i]
		}
	}
	for _, b := range blocks {
		b.addProduct(x, deviates)
	}
	if vectors := c.vectors(); vectors != nil {
		linalg.AddMul(x, linalg.View(deviates, 0, rows, size, size+len(c.LowRank)), vectors)
	}
	return nil
}

// vectors returns LowRank as the rows of a matrix, or nil.
func (c Matrix) vectors() *mat.Dense {
	if len(c.LowRank) == 0 {
		return nil
	}
	return linalg.Stack(c.LowRank)
}

// addProduct adds the block times each row of x to that row of dst.
func (b Block) addProduct(dst, x *mat.Dense) {
	for n, product := range linalg.RowViews(linalg.Mul(linalg.PickColumns(x, b.rows), b.matrix.T())) {
		for a, i := range b.rows {
			dst.RawRowView(n)[i] += product[a]
		}
	}
}
