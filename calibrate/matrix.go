package calibrate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var log2Pi = math.Log(2 * math.Pi)

const (
	// asymmetryLimit is the difference between mirrored correlations that is put
	// down to the rounding of a printed table.
	asymmetryLimit = 1e-6
	// pivotLimit is the least share of a row's variance that the rows before it
	// must leave unexplained. A smaller one is the rounding error of zero.
	pivotLimit = 1e-13
)

// cholesky overwrites the lower triangle of a with L, where L Lᵀ = a. It
// returns the first row at which a is not positive definite, or −1.
func cholesky(a *mat.Dense) int {
	for i := range rows(a) {
		row := a.RawRowView(i)
		solveLower(a, row[:i])
		pivot := row[i] - floats.Dot(row[:i], row[:i])
		if !(pivot > pivotLimit*row[i]) {
			return i
		}
		row[i] = math.Sqrt(pivot)
	}
	return -1
}

// solveLower overwrites x with L⁻¹x, for the leading len(x) rows of L.
func solveLower(l *mat.Dense, x []float64) {
	for i := range x {
		row := l.RawRowView(i)
		x[i] = (x[i] - floats.Dot(row[:i], x[:i])) / row[i]
	}
}

// solveUpper overwrites x with L⁻ᵀx.
func solveUpper(l *mat.Dense, x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row := l.RawRowView(i)
		x[i] /= row[i]
		floats.AddScaled(x[:i], -x[i], row[:i])
	}
}

// logDet returns ln |L Lᵀ|.
func logDet(l *mat.Dense) float64 {
	sum := 0.0
	for i := range rows(l) {
		sum += 2 * math.Log(l.At(i, i))
	}
	return sum
}

// checkCovariance says, by the names of its rows, why a is not a covariance.
func checkCovariance(a *mat.Dense, names []string) error {
	for i, name := range names {
		if !positive(a.At(i, i)) {
			return fmt.Errorf("the variance of %s is %g, and must be above 0", name, a.At(i, i))
		}
		for j, other := range names[:i] {
			scale := math.Sqrt(a.At(i, i)) * math.Sqrt(a.At(j, j))
			if !(math.Abs(a.At(i, j)-a.At(j, i)) <= asymmetryLimit*scale) {
				return fmt.Errorf("the covariance is not symmetric: row %s has %g for %s, and row %[3]s has %g for %[1]s",
					name, a.At(i, j), other, a.At(j, i))
			}
			if r := a.At(i, j) / scale; math.Abs(r) >= 1 {
				return fmt.Errorf("the covariance is not positive definite: %s and %s have a correlation of %.4g", other, name, r)
			}
		}
	}
	l := mat.DenseCopyOf(a)
	bad := cholesky(l)
	if bad < 0 {
		return nil
	}
	// The rows at fault are those that weigh most in the regression of the bad
	// row on the ones before it.
	weights := l.RawRowView(bad)[:bad]
	solveUpper(l, weights)
	for j := range weights {
		weights[j] = math.Abs(weights[j]) * math.Sqrt(a.At(j, j))
	}
	var partners []string
	for j, largest := range names[:bad] {
		if weights[j] >= floats.Max(weights)/4 {
			partners = append(partners, largest)
		}
	}
	return fmt.Errorf("the covariance is not positive definite: the row of %s cannot hold together with %s",
		names[bad], listed(partners))
}

// gram returns a aᵀ.
func gram(a *mat.Dense) *mat.Dense {
	var product mat.SymDense
	product.SymOuterK(1, a)
	return mat.DenseCopyOf(&product)
}

// stack copies vectors of one length into the rows of a new matrix.
func stack(vectors [][]float64) *mat.Dense {
	return mat.NewDense(len(vectors), len(vectors[0]), slices.Concat(vectors...))
}

func addIdentity(a *mat.Dense) {
	for i := range rows(a) {
		a.RawRowView(i)[i]++
	}
}

// arena lends scratch space in the manner of a stack. Once it has grown to
// what an evaluation needs, it allocates no more.
type arena struct {
	space []float64
	used  int
}

// take returns n zeros.
func (s *arena) take(n int) []float64 {
	if s.used += n; s.used > len(s.space) {
		s.space = make([]float64, 2*s.used) // earlier loans keep the old array
	}
	loan := s.space[s.used-n : s.used : s.used]
	clear(loan)
	return loan
}

// release takes back what was lent since used was mark.
func (s *arena) release(mark int) { s.used = mark }

// matrix points dst at an r × c matrix of zeros, and returns it.
func (s *arena) matrix(dst *mat.Dense, r, c int) *mat.Dense {
	dst.SetRawMatrix(blas64.General{Rows: r, Cols: c, Stride: c, Data: s.take(r * c)})
	return dst
}

// sqrt0 is the square root of a variance that rounding may have made negative.
func sqrt0(variance float64) float64 { return math.Sqrt(max(0, variance)) }
