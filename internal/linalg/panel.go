package linalg

import "github.com/emucal/emucal/internal/simd"

// NewPanels allocates count panels of the given number of rows.
func NewPanels(count, rows int) [][]float64 {
	panels := make([][]float64, count)
	for p := range panels {
		panels[p] = make([]float64, rows*lanes)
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

// Pack copies the first columns of a into a panel, and clears its other columns.
func Pack(panel []float64, a simd.Strided[float64], columns int) {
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
