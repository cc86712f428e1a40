package linalg

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/lists"
)

// Rows returns the number of rows of a.
func Rows(a *mat.Dense) int { return a.RawMatrix().Rows }

// Stack copies vectors of one length into the rows of a new matrix.
func Stack(vectors [][]float64) *mat.Dense {
	return mat.NewDense(len(vectors), len(vectors[0]), slices.Concat(vectors...))
}

// PickColumns copies some columns of a, which may be nil, row by row.
func PickColumns(a *mat.Dense, columns []int) [][]float64 {
	if a == nil {
		return nil
	}
	picked := make([][]float64, Rows(a))
	for i := range picked {
		picked[i] = lists.Pick(a.RawRowView(i), columns)
	}
	return picked
}

// AddIdentity adds 1 to each element of the diagonal.
func AddIdentity(a *mat.Dense) {
	for i := range Rows(a) {
		a.RawRowView(i)[i]++
	}
}
