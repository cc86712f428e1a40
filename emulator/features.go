package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

// features are learned changes of the inputs, shared by all components. They
// express two things that a stationary kernel with axis-aligned lengths cannot:
// a simulator that changes faster at one end of a range, and one that depends
// on combinations of its parameters.
type features struct {
	// Warps has one entry per input, or none.
	Warps []warp `json:"warps,omitempty"`
	// Directions are unit vectors. The warped inputs' projection on each is a further input.
	Directions [][]float64 `json:"directions,omitempty"`
}

// warp a > 0 stretches the low end of the unit interval, where the slope becomes
// eᵃ times that at the high end: w(u) = ln(1 + (eᵃ − 1)·u)/a, continued as a
// straight line below zero. A negative warp mirrors that, and zero changes nothing.
type warp float64

// apply replaces column j of x by w(u), and stores w′(u) in that of slopes unless they are nil.
func (w warp) apply(x, slopes *mat.Dense, j int) {
	a := math.Abs(float64(w))
	b := math.Expm1(a)
	for i := range linalg.Rows(x) {
		u, slope := &x.RawRowView(i)[j], 1.0
		if w < 0 {
			*u = 1 - *u
		}
		switch {
		case a == 0:
		case *u < 0:
			*u, slope = *u*b/a, b/a
		default:
			*u, slope = math.Log1p(b*(*u))/a, b/(1+b*(*u))/a
		}
		if w < 0 {
			*u = 1 - *u
		}
		if slopes != nil {
			slopes.RawRowView(i)[j] = slope
		}
	}
}

// warped counts the inputs that are changed.
func (f features) warped() int {
	return len(slices.DeleteFunc(slices.Clone(f.Warps), func(w warp) bool { return w == 0 }))
}

// parameters counts what was fitted. Each component answers for all of it: with the count
// split among them, the 99% intervals of an emulator with directions are too narrow.
func (f features) parameters() int {
	return f.warped() + len(slices.Concat(f.Directions...))
}

// apply warps the inputs at the start of each row of x, and stores the projections after
// them. It stores the warps' derivatives in slopes, unless that is nil.
func (f features) apply(x, slopes *mat.Dense) {
	for j, w := range f.Warps {
		w.apply(x, slopes, j)
	}
	for a, direction := range f.Directions {
		for i := range linalg.Rows(x) {
			row := x.RawRowView(i)
			row[len(direction)+a] = floats.Dot(direction, row[:len(direction)])
		}
	}
}

// pullBack turns a gradient along the features, in place, into one along the inputs.
func (f features) pullBack(gradient, slopes []float64) {
	for i, direction := range f.Directions {
		floats.AddScaled(gradient[:len(direction)], gradient[len(direction)+i], direction)
	}
	floats.Mul(gradient[:len(f.Warps)], slopes[:len(f.Warps)])
}

// of returns the features of the rows of x.
func (f features) of(x *mat.Dense) *mat.Dense {
	n, d := x.Dims()
	result := mat.NewDense(n, d+len(f.Directions), nil)
	result.Copy(x)
	f.apply(result, nil)
	return result
}
