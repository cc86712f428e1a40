package calibrate

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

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
