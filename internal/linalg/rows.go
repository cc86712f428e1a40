package linalg

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/lists"
)

// Rows returns the number of rows of a.
func Rows(a *mat.Dense) int { return a.RawMatrix().Rows }

// Row returns row i of a, sharing its storage, or nil if a is nil.
func Row(a *mat.Dense, i int) []float64 {
	if a == nil {
		return nil
	}
	return a.RawRowView(i)
}

// RowViews returns each [Row] of a, which may be nil.
func RowViews(a *mat.Dense) [][]float64 {
	if a == nil {
		return nil
	}
	return lists.Generate(Rows(a), a.RawRowView)
}

// View returns rows [top, bottom) and columns [left, right) of a, sharing its storage.
func View(a *mat.Dense, top, bottom, left, right int) *mat.Dense {
	return a.Slice(top, bottom, left, right).(*mat.Dense)
}

// RowRange is the [View] of the whole rows [top, bottom).
func RowRange(a *mat.Dense, top, bottom int) *mat.Dense {
	return View(a, top, bottom, 0, a.RawMatrix().Cols)
}

// Stack copies vectors of one length into the rows of a new matrix.
func Stack(vectors [][]float64) *mat.Dense {
	return mat.NewDense(len(vectors), len(vectors[0]), slices.Concat(vectors...))
}

// FromColumns copies them into its columns.
func FromColumns(vectors [][]float64) *mat.Dense { return mat.DenseCopyOf(Stack(vectors).T()) }

// PickRows copies some rows of a, which may be nil.
func PickRows(a *mat.Dense, rows []int) *mat.Dense {
	if a == nil {
		return nil
	}
	return Stack(lists.Map(rows, a.RawRowView))
}

// PickColumns copies some columns of a, which may be nil.
func PickColumns(a *mat.Dense, columns []int) *mat.Dense {
	if a == nil {
		return nil
	}
	picked := mat.NewDense(Rows(a), len(columns), nil)
	for i := range Rows(a) {
		from, to := a.RawRowView(i), picked.RawRowView(i)
		for k, j := range columns {
			to[k] = from[j]
		}
	}
	return picked
}

// Above joins the rows of two matrices. If one is nil, it returns the other itself.
func Above(top, bottom *mat.Dense) *mat.Dense { return join((*mat.Dense).Stack, top, bottom) }

// Beside is [Above] for their columns.
func Beside(left, right *mat.Dense) *mat.Dense { return join((*mat.Dense).Augment, left, right) }

func join(into func(dst *mat.Dense, a, b mat.Matrix), a, b *mat.Dense) *mat.Dense {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	joined := new(mat.Dense)
	into(joined, a, b)
	return joined
}

// AddIdentity adds 1 to each element of the diagonal.
func AddIdentity(a *mat.Dense) {
	for i := range Rows(a) {
		a.RawRowView(i)[i]++
	}
}
