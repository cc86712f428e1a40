package gp

import (
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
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

// GP is a process conditioned on runs.
type GP struct {
	system[float64]
	kernel        Kernel
	logLikelihood float64
	coarse        func() rounded
}

// New conditions the process on the runs.
func New(kernel Kernel, data Data, h Hyperparameters) (*GP, error) {
	scratch := doubles.Get().(*group)
	defer doubles.Put(scratch)
	g := &GP{system: newSystem(kernel.double(), data, linalg.NewCholesky[float64](len(data.Y)), false), kernel: kernel}
	g.set(h, &scratch.spaces[0])
	if g.logLikelihood = g.solve(&scratch.spaces[0]); math.IsInf(g.logLikelihood, -1) {
		return nil, ErrSingular
	}
	g.coarse = sync.OnceValue(g.singlePrecision)
	return g, nil
}

// LogLikelihood returns the log marginal likelihood of the runs to within the tolerance, or −Inf
// if their covariance is singular. It is faster than [New], the more so with a tolerance.
func LogLikelihood(kernel Kernel, data Data, h Hyperparameters, tolerance float64) float64 {
	b := newMixedBlock(kernel, data, tolerance)
	defer b.release()
	return b.logLikelihood(h)
}

// LogLikelihood returns the log marginal likelihood of the runs.
func (g *GP) LogLikelihood() float64 { return g.logLikelihood }

// LeaveOneOut returns, for each run, the prediction made from all the others.
// With K the runs' covariance, it is yᵢ − (K⁻¹y)ᵢ/K⁻¹ᵢᵢ, of variance 1/K⁻¹ᵢᵢ
// less the run's known noise.
func (g *GP) LeaveOneOut() (mean, variance []float64) {
	mean, variance = make([]float64, len(g.residual)), linalg.InverseDiagonal(g.factor)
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
