package gp

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/simd"
)

// system is the linear system C w = y − Mean at one precision. C is the runs' covariance
// divided by the amplitude, so that its main term is the bare correlation matrix.
type system[T simd.Float] struct {
	form  form[T]
	data  Data
	hyper Hyperparameters

	scaled   scaled[T]
	linear   []T // a row (1, x̃) per run, padded
	factor   *linalg.Cholesky[T]
	residual []float64 // y − Mean
	weights  []T       // w, padded
	slopes   []float64 // the posterior mean of the linear coefficients
}

func newSystem[T simd.Float](f form[T], data Data, factor *linalg.Cholesky[T], forTraining bool) system[T] {
	n, d := data.X.Dims()
	if len(data.Y) != n || data.Noise != nil && len(data.Noise) != n {
		panic(mat.ErrShape)
	}
	centre, linear := linalg.ColumnMeans(data.X), make([]T, linalg.Padded(n)*(1+d))
	for i := range n {
		row := linear[i*(1+d):][:1+d]
		row[0] = 1
		for a, x := range data.X.RawRowView(i) {
			row[1+a] = T(x - centre[a])
		}
	}
	return system[T]{
		form: f, data: data, scaled: newScaled[T](data.X, centre, forTraining), linear: linear, factor: factor,
		residual: make([]float64, n), weights: make([]T, linalg.Padded(n)), slopes: make([]float64, 1+d),
	}
}

// set takes the hyperparameters, prepares the workspace for them, and forgets the solution.
func (s *system[T]) set(h Hyperparameters, w *workspace[T]) {
	if len(h.Lengths) != s.scaled.inputs {
		panic(mat.ErrShape)
	}
	s.hyper = h
	s.scaled.setRuns(s.data.X, h.Lengths)
	w.prepare(s.scaled)
	clear(s.weights)
	for i, y := range s.data.Y {
		s.residual[i] = y - h.Mean
	}
}

// solve finds the weights, and returns the log marginal likelihood. That is −Inf if C is singular.
func (s *system[T]) solve(w *workspace[T]) float64 {
	positive := s.factor.Factorize(func(panel []T, first int) {
		count := w.setPoints(s.data.X, first)
		s.form.Correlate(&w.pairs, panel, w.slope)
		s.addTrend(panel, w, s.data.X, first)
		for j := range count {
			panel[(first+j)*lanes+j] += T(s.diagonal(first + j))
		}
	})
	if !positive {
		return math.Inf(-1)
	}
	s.factor.SolveVec(s.weights, s.residual, w.value)
	clear(s.slopes)
	var misfit float64
	for i, residual := range s.residual {
		linalg.AddScaled(s.slopes, s.trend()*float64(s.weights[i]), s.linearRow(i))
		misfit += residual * float64(s.weights[i]) / s.hyper.Amplitude
	}
	deviance := misfit + s.factor.LogDet() + float64(len(s.residual))*math.Log(2*math.Pi*s.hyper.Amplitude)
	if !numeric.Finite(deviance) {
		return math.Inf(-1)
	}
	return -deviance / 2
}

// diagonal returns the noise of run i in C.
func (s *system[T]) diagonal(i int) float64 {
	if s.data.Noise == nil {
		return s.hyper.Noise / s.hyper.Amplitude
	}
	return (s.hyper.Noise + s.data.Noise[i]) / s.hyper.Amplitude
}

// trend returns the variance of the linear coefficients in C.
func (s *system[T]) trend() float64 { return s.hyper.Trend / s.hyper.Amplitude }

func (s *system[T]) linearRow(i int) []T { return s.linear[i*len(s.slopes):][:len(s.slopes)] }

// addTrend adds the linear term between the runs and the rows of x from first
// to a panel. It leaves trend·(1, x̃) of those points in w.linear.
func (s *system[T]) addTrend(panel []T, w *workspace[T], x *mat.Dense, first int) {
	if s.hyper.Trend == 0 {
		return
	}
	clear(w.linear)
	n, _ := x.Dims()
	trend := s.trend()
	for j := range min(lanes, n-first) {
		w.linear[j] = T(trend)
		for a, v := range x.RawRowView(first + j) {
			w.linear[(1+a)*lanes+j] = T(trend * (v - s.scaled.centre[a]))
		}
	}
	simd.Product(simd.Add, panel, simd.Strided[T]{Data: s.linear, RowStride: len(s.slopes), ColStride: 1}, w.linear)
}
