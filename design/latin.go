package design

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// LatinHypercube returns n points in the d-dimensional unit cube, one in each of
// the n equal slices of every axis, arranged to keep far from one another. It
// panics unless n and d are positive.
func LatinHypercube(n, d int, src *rand.Rand) *mat.Dense {
	points := RandomLatinHypercube(n, d, src)
	spread(points, 0, src)
	return points
}

// RandomLatinHypercube is [LatinHypercube] without the arranging. Each of its
// points is uniform in the cube, as points that test an emulator should be.
func RandomLatinHypercube(n, d int, src *rand.Rand) *mat.Dense {
	points := mat.NewDense(n, d, nil)
	for j := range d {
		for i, slice := range src.Perm(n) {
			points.Set(i, j, (float64(slice)+src.Float64())/float64(n))
		}
	}
	return points
}

// Extend returns a further wave of n points: a Latin hypercube of its own that
// also keeps far from the existing points, which are in unit coordinates.
func Extend(existing mat.Matrix, n int, src *rand.Rand) *mat.Dense {
	fixed, d := existing.Dims()
	var all mat.Dense
	all.Stack(existing, RandomLatinHypercube(n, d, src))
	spread(&all, fixed, src)
	return mat.DenseCopyOf(all.Slice(fixed, fixed+n, 0, d))
}
