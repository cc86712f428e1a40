package linalg

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/simd"
)

// Trapezoid is a p × k matrix R whose row i is zero before column i, packed for the vector
// kernels. Beyond about 40 rows that repays the padding. It is safe for concurrent use.
type Trapezoid struct {
	p, k int
	// rows has a panel of Rᵀ for every 16 rows, and columns one of R for every 16 columns.
	rows, columns [][]float64
	factors       sync.Pool
}

type trapezoidScratch struct {
	factor *Cholesky[float64]
	panel  []float64
}

// NewTrapezoid packs the first k entries of each row.
func NewTrapezoid(r [][]float64, k int) *Trapezoid {
	t := &Trapezoid{p: len(r), k: k, rows: NewPanels[float64](Padded(len(r))/lanes, k), columns: NewPanels[float64](Padded(k)/lanes, len(r))}
	for i, row := range r {
		for c, v := range row[:k] {
			t.rows[i/lanes][c*lanes+i%lanes], t.columns[c/lanes][i*lanes+c%lanes] = v, v
		}
	}
	t.factors.New = func() any { return &trapezoidScratch{NewCholesky[float64](t.p), make([]float64, k*lanes)} }
	return t
}

// Factor stores in the lower triangle of l the Cholesky factor of I + R diag(s) Rᵀ, and reports whether it exists.
func (t *Trapezoid) Factor(l *mat.Dense, s []float64) bool {
	scratch := t.factors.Get().(*trapezoidScratch)
	defer t.factors.Put(scratch)
	ok := scratch.factor.Factorize(func(panel []float64, first int) {
		weighted := scratch.panel[first*lanes:]
		simd.ScaleRows(weighted, t.rows[first/lanes][first*lanes:], s[first:])
		for b := range first/lanes + 1 {
			simd.Product(simd.Set, panel[b*block:][:block], simd.Transposed(t.rows[b][first*lanes:]), weighted)
		}
		for j := range lanes {
			panel[(first+j)*lanes+j]++
		}
	})
	for i := 0; ok && i < t.p; i++ {
		row, column := l.RawRowView(i)[:i+1], scratch.factor.panels[i/lanes][i%lanes:]
		for j := range row {
			row[j] = column[j*lanes]
		}
		row[i] = 1 / row[i]
	}
	return ok
}

// SolvedNorms stores the squared length of each column of L⁻¹R.
func (t *Trapezoid) SolvedNorms(dst []float64, l *mat.Dense) {
	const together = 8 // rows, which keep the multipliers busy
	scratch := t.factors.Get().(*trapezoidScratch)
	defer t.factors.Put(scratch)
	x, lower := scratch.panel[:t.p*lanes], Strided(l)
	for c, panel := range t.columns {
		copy(x, panel)
		for from := 0; from < t.p; from += together {
			to := min(from+together, t.p)
			simd.Product(simd.Subtract, x[from*lanes:to*lanes], offset(lower, from, 0), x[:from*lanes])
			for i := from; i < to; i++ {
				row, reciprocal := x[i*lanes:][:lanes], 1/l.At(i, i)
				simd.Product(simd.Subtract, row, offset(lower, i, from), x[from*lanes:i*lanes])
				for j := range row {
					row[j] *= reciprocal
				}
			}
		}
		var sums [lanes]float64
		SumSquares(sums[:], x, x)
		copy(dst[c*lanes:t.k], sums[:])
	}
}
