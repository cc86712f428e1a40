package pca

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

const (
	// exactSize is the shorter side of the largest table that is decomposed in
	// full. Beyond it only the leading components are found, at a cost that grows
	// with the size of the table and no faster.
	exactSize = 600
	// leading is their number, and powerSteps the passes that sharpen them.
	leading    = 256
	powerSteps = 2
	// resolution is the smallest singular value, relative to the largest, that
	// can be told from rounding once squared.
	resolution = 2e-7
)

// svd returns a = u·diag(s)·vt, without the singular values that are lost in rounding.
func svd(a *mat.Dense) (u *mat.Dense, s []float64, vt *mat.Dense, err error) {
	n, m := a.Dims()
	if min(n, m) <= exactSize {
		u, s, vt, err = gramSVD(a)
	} else {
		u, s, vt, err = leadingSVD(a)
	}
	// A component's sign is arbitrary: make its largest loading positive.
	for c := range s {
		if axis := vt.RawRowView(c); floats.Max(axis) < -floats.Min(axis) {
			floats.Scale(-1, axis)
			column := u.ColView(c).(*mat.VecDense)
			column.ScaleVec(-1, column)
		}
	}
	return u, s, vt, err
}

// gramSVD diagonalises the smaller of aᵀa and aaᵀ, which puts nearly all the
// work into matrix products.
func gramSVD(a *mat.Dense) (u *mat.Dense, s []float64, vt *mat.Dense, err error) {
	n, m := a.Dims()
	tall := mat.Matrix(a)
	if n < m {
		tall = a.T()
	}
	side := min(n, m)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(side, linalg.Mul(tall.T(), tall).RawMatrix().Data), true) {
		return nil, nil, nil, errors.New("pca: the decomposition did not converge")
	}
	values := eigen.RawValues() // ascending
	for i := side - 1; i >= 0 && values[i] > resolution*resolution*values[side-1]; i-- {
		s = append(s, math.Sqrt(values[i]))
	}
	if len(s) == 0 {
		return nil, nil, nil, ErrNoVariation
	}
	short := mat.NewDense(side, len(s), nil)
	short.Apply(func(i, c int, _ float64) float64 { return eigen.RawQ().At(i, side-1-c) }, short)
	long := linalg.Mul(tall, short)
	for i := range max(n, m) {
		floats.Div(long.RawRowView(i), s)
	}
	if n < m {
		return short, s, mat.DenseCopyOf(long.T()), nil
	}
	return long, s, mat.DenseCopyOf(short.T()), nil
}

// leadingSVD is randomised subspace iteration (Halko, Martinsson and Tropp 2011).
func leadingSVD(a *mat.Dense) (u *mat.Dense, s []float64, vt *mat.Dense, err error) {
	_, m := a.Dims()
	src := rng.New(0, "pca")
	vt = mat.NewDense(leading, m, nil)
	vt.Apply(func(int, int, float64) float64 { return src.NormFloat64() }, vt)
	for range powerSteps {
		span, _, _, err := gramSVD(linalg.Mul(a, vt.T()))
		if err != nil {
			return nil, nil, nil, err
		}
		if u, s, vt, err = gramSVD(linalg.Mul(span.T(), a)); err != nil {
			return nil, nil, nil, err
		}
		u = linalg.Mul(span, u)
	}
	return u, s, vt, nil
}
