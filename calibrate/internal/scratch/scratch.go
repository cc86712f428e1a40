// Package scratch provides temporary vectors to code that must not allocate.
package scratch

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Stack is a stack allocator. Once it has grown to what an evaluation needs, it
// allocates no more. The zero value is ready for use.
type Stack struct {
	space []float64
	used  int
}

// Take returns n zeros.
func (s *Stack) Take(n int) []float64 {
	taken := s.take(n)
	clear(taken)
	return taken
}

// TakeCopy returns a copy of the values.
func (s *Stack) TakeCopy(values []float64) []float64 {
	return append(s.take(len(values))[:0], values...)
}

func (s *Stack) take(n int) []float64 {
	if s.used += n; s.used > len(s.space) {
		s.space = make([]float64, 2*s.used) // earlier vectors keep the old array
	}
	return s.space[s.used-n : s.used : s.used]
}

// Matrix points dst at an r × c matrix of zeros, and returns it.
func (s *Stack) Matrix(dst *mat.Dense, r, c int) *mat.Dense {
	dst.SetRawMatrix(blas64.General{Rows: r, Cols: c, Stride: c, Data: s.Take(r * c)})
	return dst
}

// Mark returns the height of the stack, which is 0 when it is empty.
func (s *Stack) Mark() int { return s.used }

// Release frees all that was taken since the mark.
func (s *Stack) Release(mark int) { s.used = mark }
