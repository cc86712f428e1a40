// Package linalg builds the dense linear algebra of the hot paths on the one
// matrix product of package simd.
package linalg

import (
	"math"

	"github.com/emucal/emucal/internal/simd"
)

const (
	lanes = simd.Lanes
	block = simd.Block

	// depthBlocks bounds one product's sum, so that both operands stay in the L1 cache.
	depthBlocks = 6
	// Group is the number of panels that share one pass over a factor, which
	// may be too large for any cache.
	Group = 4
)

// Padded rounds a count of rows up to whole blocks.
func Padded(n int) int { return (n + lanes - 1) / lanes * lanes }

// Cholesky is the factor U of a symmetric positive definite A = UᵀU. It is held
// as panels of 16 columns that end at the diagonal, so that every product reads
// memory in order. Right-hand sides are panels of Padded(n) rows.
type Cholesky[T simd.Float] struct {
	n      int
	panels [][]T // the diagonal holds 1/Uᵢᵢ
}

// NewCholesky allocates the factor of an n × n matrix.
func NewCholesky[T simd.Float](n int) *Cholesky[T] {
	count := Padded(n) / lanes
	c := &Cholesky[T]{n: n, panels: make([][]T, count)}
	data := make([]T, count*(count+1)/2*block)
	for p := range c.panels {
		c.panels[p], data = data[:(p+1)*block], data[(p+1)*block:]
	}
	return c
}

// Size returns n.
func (c *Cholesky[T]) Size() int { return c.n }

// Factorize factors the matrix that fill writes, and reports whether it is
// positive definite. Fill stores the 16 columns from first into the panel, which
// has first+16 rows. What it writes beyond row or column n is ignored.
func (c *Cholesky[T]) Factorize(fill func(panel []T, first int)) bool {
	for start := 0; start < len(c.panels); start += Group {
		end := min(start+Group, len(c.panels))
		for p := start; p < end; p++ {
			fill(c.panels[p], p*lanes)
		}
		if end == len(c.panels) {
			c.padWithIdentity()
		}
		for i := range end {
			panels := c.panels[max(start, i):end]
			if c.eliminate(0, i, panels); i >= start {
				if panels = panels[1:]; !factorBlock((*[block]T)(c.panels[i][i*block:])) {
					return false
				}
			}
			c.substitute(i, panels)
		}
	}
	return true
}

func (c *Cholesky[T]) padWithIdentity() {
	last := c.panels[len(c.panels)-1]
	used := c.n - (len(c.panels)-1)*lanes
	for row := 0; row < len(last); row += lanes {
		clear(last[row+used : row+lanes])
	}
	for i := c.n; i < Padded(c.n); i++ {
		last[i*lanes+i%lanes] = 1
	}
}

// eliminate subtracts from block i of each panel the part that its blocks [from, i) explain.
// It reads the factor in order, and uses each piece for all the panels while it is in the cache.
func (c *Cholesky[T]) eliminate(from, i int, panels [][]T) {
	for ; from < i; from += depthBlocks {
		low, high := from*block, min(from+depthBlocks, i)*block
		for _, x := range panels {
			simd.Product(simd.Subtract, x[i*block:(i+1)*block], simd.Transposed(c.panels[i][low:high]), x[low:high])
		}
	}
}

func (c *Cholesky[T]) substitute(i int, panels [][]T) {
	for _, x := range panels {
		simd.SubstituteForward(x[i*block:], c.panels[i][i*block:])
	}
}

func factorBlock[T simd.Float](a *[block]T) bool {
	for i := range lanes {
		row := a[i*lanes:][:lanes]
		simd.Product(simd.Subtract, row, simd.Strided[T]{Data: a[i:], ColStride: lanes}, a[:i*lanes])
		pivot := float64(row[i])
		if !(pivot > 0) {
			return false
		}
		reciprocal := T(1 / math.Sqrt(pivot))
		for j := i + 1; j < lanes; j++ {
			row[j] *= reciprocal
		}
		clear(row[:i])
		row[i] = reciprocal
	}
	return true
}

// LogDet returns ln det A.
func (c *Cholesky[T]) LogDet() float64 {
	var sum float64
	for i := range c.n {
		sum -= 2 * math.Log(float64(c.panels[i/lanes][i*lanes+i%lanes]))
	}
	return sum
}

// Forward replaces each panel X by U⁻ᵀX. The rows before first, a multiple of
// 16, are taken to be zero and are not touched.
func (c *Cholesky[T]) Forward(first int, panels ...[]T) {
	for _, x := range panels {
		clear(x[c.n*lanes:])
	}
	for i := first / lanes; i < len(c.panels); i++ {
		c.eliminate(first/lanes, i, panels)
		c.substitute(i, panels)
	}
}

// ForwardColumn is [Cholesky.Forward] for the first column of a panel, and clears the others. It gives the same bits
// several times faster, since the lanes of its products hold 16 rows of the result in place of 16 columns.
func (c *Cholesky[T]) ForwardColumn(x []T) {
	clear(x[c.n*lanes:])
	solved := simd.Strided[T]{Data: x, ColStride: lanes}
	for i, panel := range c.panels {
		part := x[i*block : (i+1)*block]
		for j := range lanes {
			part[j] = part[j*lanes]
		}
		simd.Product(simd.Subtract, part[:lanes], solved, panel[:i*block])
		clear(part[lanes:])
		for j := 1; j < lanes; j++ {
			part[j*lanes], part[j] = part[j], 0
		}
		simd.SubstituteForward(part, panel[i*block:])
	}
}

// Backward replaces the panel X by U⁻¹X in the rows from first, a multiple of 16.
func (c *Cholesky[T]) Backward(first int, x []T) {
	for i := len(c.panels) - 1; i >= first/lanes; i-- {
		solved := x[i*block : (i+1)*block]
		simd.SubstituteBackward(solved, c.panels[i][i*block:])
		above := simd.Strided[T]{Data: c.panels[i][first*lanes:], RowStride: lanes, ColStride: 1}
		simd.Product(simd.Subtract, x[first*lanes:i*block], above, solved)
	}
}

// SolveVec sets dst to A⁻¹b, using a panel of scratch space.
func (c *Cholesky[T]) SolveVec(dst []T, b []float64, scratch []T) {
	clear(scratch)
	for i := range c.n {
		scratch[i*lanes] = T(b[i])
	}
	c.ForwardColumn(scratch)
	c.Backward(0, scratch)
	for i := range c.n {
		dst[i] = scratch[i*lanes]
	}
}

// Inverse stores the 16 columns of A⁻¹ from first in the panel, from row first down.
func (c *Cholesky[T]) Inverse(first int, panel []T) {
	setIdentity(panel, first, first)
	c.Forward(first, panel)
	c.Backward(first, panel)
}

// setIdentity stores 16 columns of the identity in the panel, from the given row down.
func setIdentity[T simd.Float](panel []T, row, column int) {
	clear(panel[row*lanes:])
	for j := range lanes {
		panel[(column+j)*lanes+j] = 1
	}
}

// InverseDiagonal returns the diagonal of A⁻¹: the squared norms of the columns of U⁻ᵀ.
func InverseDiagonal(c *Cholesky[float64]) []float64 {
	rows := Padded(c.n)
	diagonal := make([]float64, rows)
	panels := NewPanels[float64](min(Group, len(c.panels)), rows)
	for first := 0; first < rows; first += Group * lanes {
		panels = panels[:min(Group, (rows-first)/lanes)]
		for p, panel := range panels {
			setIdentity(panel, first, first+p*lanes)
		}
		c.Forward(first, panels...)
		for p, panel := range panels {
			below := panel[first*lanes:]
			SumSquares(diagonal[first+p*lanes:], below, below)
		}
	}
	return diagonal[:c.n]
}

// Round stores in dst, which has the same size, the factor in single precision.
func Round(dst *Cholesky[float32], c *Cholesky[float64]) {
	for p, panel := range c.panels {
		Convert(dst.panels[p], panel)
	}
}
