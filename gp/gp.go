package gp

import (
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/simd"
)

// ErrSingular reports a covariance of the runs that cannot be factorised.
var ErrSingular = errors.New("gp: the covariance of the runs is not positive definite")

// Data are the runs to learn from.
type Data struct {
	X *mat.Dense // a row per run, a column per input
	Y []float64
	// Noise holds each run's known noise variance, or is nil.
	Noise []float64
}

// Hyperparameters are the constants of the process. All but Mean and Lengths are variances.
type Hyperparameters struct {
	Mean      float64   `json:"mean"`
	Amplitude float64   `json:"amplitude"`
	Lengths   []float64 `json:"lengths"`
	Noise     float64   `json:"noise"`
	// Trend is the prior variance of each coefficient of a linear mean, which is
	// integrated out. Zero leaves the mean constant.
	Trend float64 `json:"trend"`
}

// GP is a process conditioned on runs. It works with C, the runs' covariance
// divided by the amplitude, whose main term is the bare correlation matrix.
type GP struct {
	kernel Kernel
	data   Data
	hyper  Hyperparameters

	scaled   scaled[float64]
	linear   []float64 // a row (1, x̃) per run, padded
	factor   *linalg.Cholesky
	residual []float64 // y − Mean
	weights  []float64 // C⁻¹(y − Mean), padded
	slopes   []float64 // the posterior mean of the linear coefficients

	coarse func() rounded
}

// New conditions the process on the runs.
func New(kernel Kernel, data Data, h Hyperparameters) (*GP, error) {
	return conditioned(kernel, data, h, linalg.NewCholesky(len(data.Y)))
}

var factors sync.Pool

// LogLikelihood returns the log marginal likelihood of the runs, or −Inf if their covariance is singular.
// It is faster than [New], as it keeps no factor.
func LogLikelihood(kernel Kernel, data Data, h Hyperparameters) float64 {
	factor, _ := factors.Get().(*linalg.Cholesky)
	if factor == nil || factor.Size() != len(data.Y) {
		factor = linalg.NewCholesky(len(data.Y))
	}
	defer factors.Put(factor)
	g, err := conditioned(kernel, data, h, factor)
	if err != nil {
		return math.Inf(-1)
	}
	return g.LogLikelihood()
}

func conditioned(kernel Kernel, data Data, h Hyperparameters, factor *linalg.Cholesky) (*GP, error) {
	scratch := doubles.Get().(*group)
	defer doubles.Put(scratch)
	g := allocate(kernel, data, factor, false)
	if !g.condition(h, &scratch.spaces[0]) {
		return nil, ErrSingular
	}
	g.coarse = sync.OnceValue(g.singlePrecision)
	return g, nil
}

func allocate(kernel Kernel, data Data, factor *linalg.Cholesky, forTraining bool) *GP {
	n, d := data.X.Dims()
	if len(data.Y) != n || data.Noise != nil && len(data.Noise) != n {
		panic(mat.ErrShape)
	}
	centre, linear := make([]float64, d), make([]float64, linalg.Padded(n)*(1+d))
	for i := range n {
		floats.AddScaled(centre, 1/float64(n), data.X.RawRowView(i))
	}
	for i := range n {
		row := linear[i*(1+d):][:1+d]
		row[0] = 1
		floats.SubTo(row[1:], data.X.RawRowView(i), centre)
	}
	return &GP{
		kernel: kernel, data: data,
		scaled: newScaled[float64](data.X, centre, forTraining), linear: linear, factor: factor,
		residual: make([]float64, n), weights: make([]float64, linalg.Padded(n)), slopes: make([]float64, 1+d),
	}
}

// condition factorises C for the hyperparameters, and reports whether it could.
func (g *GP) condition(h Hyperparameters, w *workspace[float64]) bool {
	if len(h.Lengths) != g.scaled.inputs {
		panic(mat.ErrShape)
	}
	g.hyper = h
	g.scaled.setRuns(g.data.X, h.Lengths)
	w.prepare(g.scaled)
	positive := g.factor.Factorize(func(panel []float64, first int) {
		count := w.setPoints(g.data.X, first)
		g.kernel.double().Correlate(&w.pairs, panel, w.slope)
		g.addTrend(panel, w, g.data.X, first)
		for j := range count {
			panel[(first+j)*lanes+j] += g.diagonal(first + j)
		}
	})
	if !positive {
		return false
	}
	for i, y := range g.data.Y {
		g.residual[i] = y - h.Mean
	}
	g.factor.SolveVec(g.weights, g.residual, w.value)
	clear(g.slopes)
	for i := range g.residual {
		floats.AddScaled(g.slopes, g.trend()*g.weights[i], g.linearRow(i))
	}
	return !math.IsNaN(g.LogLikelihood())
}

// diagonal returns the noise of run i in C.
func (g *GP) diagonal(i int) float64 {
	if g.data.Noise == nil {
		return g.hyper.Noise / g.hyper.Amplitude
	}
	return (g.hyper.Noise + g.data.Noise[i]) / g.hyper.Amplitude
}

// trend returns the variance of the linear coefficients in C.
func (g *GP) trend() float64 { return g.hyper.Trend / g.hyper.Amplitude }

func (g *GP) linearRow(i int) []float64 { return g.linear[i*len(g.slopes):][:len(g.slopes)] }

// addTrend adds the linear term between the runs and the rows of x from first
// to a panel. It leaves trend·(1, x̃) of those points in w.linear.
func (g *GP) addTrend(panel []float64, w *workspace[float64], x *mat.Dense, first int) {
	if g.hyper.Trend == 0 {
		return
	}
	clear(w.linear)
	n, _ := x.Dims()
	trend := g.trend()
	for j := range min(lanes, n-first) {
		w.linear[j] = trend
		for a, v := range x.RawRowView(first + j) {
			w.linear[(1+a)*lanes+j] = trend * (v - g.scaled.centre[a])
		}
	}
	simd.Product(simd.Add, panel, simd.Strided[float64]{Data: g.linear, RowStride: len(g.slopes), ColStride: 1}, w.linear)
}

// LogLikelihood returns the log marginal likelihood of the runs.
func (g *GP) LogLikelihood() float64 {
	n := len(g.residual)
	misfit := floats.Dot(g.residual, g.weights[:n]) / g.hyper.Amplitude
	return -(misfit + g.factor.LogDet() + float64(n)*math.Log(2*math.Pi*g.hyper.Amplitude)) / 2
}

// LeaveOneOut returns, for each run, the prediction made from all the others.
// With K the runs' covariance, it is yᵢ − (K⁻¹y)ᵢ/K⁻¹ᵢᵢ, of variance 1/K⁻¹ᵢᵢ
// less the run's known noise.
func (g *GP) LeaveOneOut() (mean, variance []float64) {
	mean, variance = make([]float64, len(g.residual)), g.factor.InverseDiagonal()
	for i, precision := range variance {
		mean[i] = g.data.Y[i] - g.weights[i]/precision
		variance[i] = g.hyper.Noise + g.hyper.Amplitude*max(0, 1/precision-g.diagonal(i))
	}
	return mean, variance
}

// Precision returns K⁻¹, the inverse of the runs' covariance. It gives the
// leave-one-out residuals of any other outputs that share the hyperparameters.
func (g *GP) Precision() *mat.Dense {
	n := len(g.residual)
	precision, panel := mat.NewDense(n, n, nil), make([]float64, len(g.weights)*lanes)
	for j := range n {
		if j%lanes == 0 {
			g.factor.Inverse(j, panel)
		}
		for i := j; i < n; i++ {
			value := panel[i*lanes+j%lanes] / g.hyper.Amplitude
			precision.Set(i, j, value)
			precision.Set(j, i, value)
		}
	}
	return precision
}
