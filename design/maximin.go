package design

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// swapsPerPoint is where the smallest distance has all but stopped growing.
	swapsPerPoint = 40
	// maxWork caps the coordinate differences computed, at about half a second.
	// Past a few thousand points it binds, and the design nears a random one.
	maxWork = 5e8
	// softening keeps the repulsion of two coincident points finite.
	softening = 1e-12
)

// spread improves a design by exchanging one coordinate between two points, which
// keeps it a Latin hypercube. The first rows, up to fixed, stay as they are.
//
// It lowers Σ_{i<j} |x_i − x_j|^−16, the smooth approximation to the smallest
// distance of Morris and Mitchell (1995). An exchange changes only the distances
// from its two points, and each by one term (Jin, Chen and Sudjianto, 2005), so
// it is judged in O(n) once those are known, and no n × n matrix is held.
func spread(points *mat.Dense, fixed int, src *rand.Rand) {
	n, d := points.Dims()
	free := n - fixed
	if free < 2 || d < 2 {
		return
	}
	s := swapper{axes: make([][]float64, d), fromA: make([]float64, n), fromB: make([]float64, n)}
	for j := range s.axes {
		s.axes[j] = mat.Col(nil, j, points)
	}
	// Each pair of points tries several axes, to repay measuring its distances.
	tries := min(d, 8)
	pairs := min(swapsPerPoint*free*max(d, tries)/(4*tries)+swapsPerPoint, int(maxWork)/(n*(2*d+8*tries)))
	for range pairs {
		a, b := fixed+src.IntN(free), fixed+src.IntN(free)
		s.measure(s.fromA, a)
		// Of two close points either may move, and moving a crowded one gains most.
		if nearest := s.nearest(a); nearest >= fixed && src.IntN(2) == 0 {
			a = nearest
			s.measure(s.fromA, a)
		}
		if a == b {
			continue
		}
		s.measure(s.fromB, b)
		for range tries {
			s.swapIfBetter(a, b, s.axes[src.IntN(d)])
		}
	}
	for j, axis := range s.axes {
		points.SetCol(j, axis)
	}
}

// swapper holds the coordinates by axis, and the squared distances of all
// points from the two under trial.
type swapper struct {
	axes         [][]float64
	fromA, fromB []float64
}

func (s *swapper) measure(dst []float64, from int) {
	clear(dst)
	for _, axis := range s.axes {
		centre := axis[from]
		for i, x := range axis[:len(dst)] {
			dst[i] += (x - centre) * (x - centre)
		}
	}
}

// nearest returns the neighbour of a, whose distances are in fromA.
func (s *swapper) nearest(a int) int {
	s.fromA[a] = float64(len(s.axes)) // the cube's diagonal
	return floats.MinIdx(s.fromA)
}

func (s *swapper) swapIfBetter(a, b int, axis []float64) {
	xa, xb := axis[a], axis[b]
	fromA, fromB := s.fromA[:len(axis)], s.fromB[:len(axis)]
	var gain float64
	for i, x := range axis {
		if i != a && i != b {
			shift := (xb - xa) * (xa + xb - 2*x) // (xb − x)² − (xa − x)²
			gain += repulsion(fromA[i]) - repulsion(fromA[i]+shift) + repulsion(fromB[i]) - repulsion(fromB[i]-shift)
		}
	}
	if gain <= 0 {
		return
	}
	for i, x := range axis {
		shift := (xb - xa) * (xa + xb - 2*x)
		fromA[i] += shift
		fromB[i] -= shift
	}
	axis[a], axis[b] = xb, xa
}

// repulsion is distance^−16, given the squared distance.
func repulsion(squared float64) float64 {
	r := 1 / (squared + softening)
	r *= r
	r *= r
	return r * r
}
