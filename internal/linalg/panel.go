package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/simd"
)

// NewPanels allocates count panels of the given number of rows.
func NewPanels[T simd.Float](count, rows int) [][]T {
	panels := make([][]T, count)
	for p := range panels {
		panels[p] = make([]T, rows*lanes)
	}
	return panels
}

var one = simd.Strided[float64]{Data: []float64{1}}

// SumSquares stores the sum of squares of each column of a panel in dst. It
// overwrites scratch, which may be the panel.
func SumSquares(dst, panel, scratch []float64) {
	scratch = scratch[:len(panel)]
	simd.Multiply(scratch, panel, panel)
	simd.Product(simd.Set, dst[:lanes], one, scratch)
}

// Gram returns FᵀF for the matrix F whose columns are those of the panels.
func Gram(panels [][]float64) *mat.Dense {
	gram, sums := mat.NewDense(len(panels)*lanes, len(panels)*lanes, nil), make([]float64, block)
	raw := gram.RawMatrix()
	for p, right := range panels {
		for q, left := range panels[:p+1] {
			simd.Product(simd.Set, sums, simd.Transposed(left), right)
			for i := range lanes {
				copy(raw.Data[(q*lanes+i)*raw.Stride+p*lanes:][:lanes], sums[i*lanes:])
				mirrored := raw.Data[(p*lanes+i)*raw.Stride+q*lanes:][:lanes]
				for j := range mirrored {
					mirrored[j] = sums[j*lanes+i]
				}
			}
		}
	}
	return gram
}

// Pack copies the first columns of a into a panel, and clears its other columns.
func Pack[T simd.Float](panel []T, a simd.Strided[T], columns int) {
	for i := range len(panel) / lanes {
		row, from := panel[i*lanes:][:lanes], a.Data[i*a.RowStride:]
		clear(row[columns:])
		if a.ColStride == 1 {
			copy(row[:columns], from)
			continue
		}
		for j := range row[:columns] {
			row[j] = from[j*a.ColStride]
		}
	}
}
