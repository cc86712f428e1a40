package covariance

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// Dense returns the covariance that is one block, which it shares with the caller.
func Dense(a *mat.Dense) Matrix {
	n := linalg.Rows(a)
	return Matrix{Diagonal: make([]float64, n), Blocks: []Block{{lists.Indices(n), a}}}
}
