package numeric

import (
	"cmp"
	"slices"

	"github.com/emucal/emucal/internal/lists"
)

// Cells divides n points into the leaves of a k-d tree: it halves them at the median
// of each coordinate in turn, for as long as the halves have the least number of points.
// Each coordinate has n values. Without any, there is one cell.
func Cells(coordinates [][]float64, n, least int) [][]int {
	cells := [][]int{lists.Indices(n)}
	for depth := 0; len(coordinates) > 0 && n>>(depth+1) >= max(least, 1); depth++ {
		x, halves := coordinates[depth%len(coordinates)], make([][]int, 0, 2*len(cells))
		for _, cell := range cells {
			slices.SortStableFunc(cell, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
			halves = append(halves, cell[:len(cell)/2], cell[len(cell)/2:])
		}
		cells = halves
	}
	return cells
}
