package support

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Alias is a polynomial of unit mean square over the cube that all but vanishes at
// every run, so that the runs say nothing of its part in the response. Two levels of a
// leave a(1 − a), and scans of one parameter at a time through (a₀, b₀) leave (a − a₀)(b − b₀).
type Alias struct {
	// Axes are the one or two parameters that it depends on.
	Axes []int
	// Coefficients are those of the Legendre polynomials up to the cubic, or of 1, a, b and ab.
	Coefficients [4]float64
	// MeanSquare is taken over the runs.
	MeanSquare float64
}

// Aliases returns the eigenvectors of small eigenvalue of the runs' moment matrix, for each
// parameter and each pair. A design that fills the cube has none.
func Aliases(runs *mat.Dense) (aliases []Alias) {
	n, d := runs.Dims()
	terms := mat.NewDense(n, len(Alias{}.Coefficients), nil)
	for _, axes := range projections(d) {
		for i := range n {
			values, _ := legendre(axes, runs.RawRowView(i))
			terms.SetRow(i, values[:])
		}
		var moments mat.SymDense
		var eigen mat.EigenSym
		if moments.SymOuterK(1/float64(n), terms.T()); !eigen.Factorize(&moments, true) {
			continue
		}
		for k, value := range eigen.RawValues() {
			if value < weakTerm {
				aliases = append(aliases, Alias{axes, [4]float64(mat.Col(nil, k, eigen.RawQ())), max(0, value)})
			}
		}
	}
	return aliases
}

// projections lists each of d axes, and then each pair.
func projections(d int) (all [][]int) {
	for a := range d {
		all = append(all, []int{a})
	}
	for a := range d {
		for b := range a {
			all = append(all, []int{b, a})
		}
	}
	return all
}

// legendre returns the orthonormal terms of a projection, and their slopes along its axes.
func legendre(axes []int, point []float64) (values [4]float64, slopes [2][4]float64) {
	r3, r5, r7 := math.Sqrt(3), math.Sqrt(5), math.Sqrt(7)
	s := 2*point[axes[0]] - 1
	if len(axes) == 1 {
		return [4]float64{1, r3 * s, r5 * (3*s*s - 1) / 2, r7 * (5*s*s - 3) * s / 2}, [2][4]float64{{0, 2 * r3, 6 * r5 * s, r7 * (15*s*s - 3)}}
	}
	t := 2*point[axes[1]] - 1
	return [4]float64{1, r3 * s, r3 * t, 3 * s * t}, [2][4]float64{{0, 2 * r3, 0, 6 * t}, {0, 0, 2 * r3, 6 * s}}
}

// At returns the polynomial's value at a point, and its slope along each of Axes.
func (a *Alias) At(point []float64) (value float64, slopes [2]float64) {
	terms, byAxis := legendre(a.Axes, point)
	for k, c := range a.Coefficients {
		value += c * terms[k]
		slopes[0] += c * byAxis[0][k]
		slopes[1] += c * byAxis[1][k]
	}
	return value, slopes
}

// leverage is the variance that the term adds to a least-squares fit at the
// point, over the whole variance there under a uniform design of as many runs.
func (a *Alias) leverage(point []float64) float64 {
	terms, _ := legendre(a.Axes, point)
	value := floats.Dot(terms[:], a.Coefficients[:])
	return value * value / max(a.MeanSquare, leastTerm) / floats.Dot(terms[:], terms[:])
}
