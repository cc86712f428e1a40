package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

var log2Pi = math.Log(2 * math.Pi)

// gram returns a aᵀ.
func gram(a *mat.Dense) *mat.Dense { return linalg.Mul(a, a.T()) }

// stack copies vectors of one length into the rows of a new matrix.
func stack(vectors [][]float64) *mat.Dense {
	return mat.NewDense(len(vectors), len(vectors[0]), slices.Concat(vectors...))
}

func addIdentity(a *mat.Dense) {
	for i := range rows(a) {
		a.RawRowView(i)[i]++
	}
}

// sqrt0 is the square root of a variance that rounding may have made negative.
func sqrt0(variance float64) float64 { return math.Sqrt(max(0, variance)) }
