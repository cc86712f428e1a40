package emulator

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/parallel"
)

// z90 is the half-width of a normal distribution's central 90%, in sds.
const z90 = 1.6448536269514722

// pointsPerTask is the number of points that one core takes at a time.
const pointsPerTask = 64

// Prediction is the distribution of the simulator's mean, without declared run
// noise, in the observables' own units. Each field has a row per point.
type Prediction struct {
	Mean, SD, Q05, Q95 *mat.Dense
}

// Predict predicts every observable at the points, given as rows of parameter values, on all cores.
func (m *Model) Predict(points *mat.Dense) Prediction { return Predict(m, points) }

// Predict is [Model.Predict] for any emulator, such as a [View].
func Predict(e Emulator, points *mat.Dense) Prediction {
	return e.Basis().observe(ComponentsAt(e, points))
}

// ComponentsAt returns the means and variances of the components at rows of parameter values, on all cores.
func ComponentsAt(e Emulator, points *mat.Dense) (mean, variance *mat.Dense) {
	unit, k := e.Space().ToUnit(points), linalg.Rows(e.Basis().Vectors)
	n := linalg.Rows(unit)
	mean, variance = mat.NewDense(n, k, nil), mat.NewDense(n, k, nil)
	parallel.Chunks(n, pointsPerTask, func(from, to int) {
		e.Components(Moments{Mean: linalg.RowRange(mean, from, to), Variance: linalg.RowRange(variance, from, to)}, linalg.RowRange(unit, from, to))
	})
	return mean, variance
}

// observe turns the components' means and variances into those of the observables.
func (b *Basis) observe(mean, variance *mat.Dense) Prediction {
	return b.invert(b.moments(mean, variance))
}

// droppedVariances returns the variances of ε.
func (b *Basis) droppedVariances() []float64 {
	return diagonal(linalg.RowViews(b.Dropped), b.Residual)
}

// moments is observe for the transformed observables.
func (b *Basis) moments(mean, variance *mat.Dense) (means, variances *mat.Dense) {
	dropped := b.droppedVariances()
	means, variances = linalg.Mul(mean, b.Vectors), linalg.Mul(variance, squared(b.Vectors))
	for i := range linalg.Rows(means) {
		floats.Add(means.RawRowView(i), b.Centre)
		floats.Add(variances.RawRowView(i), dropped)
	}
	return means, variances
}

// invert undoes the transforms. It overwrites its arguments.
func (b *Basis) invert(means, variances *mat.Dense) Prediction {
	n, width := means.Dims()
	p := Prediction{Mean: means, SD: variances, Q05: mat.NewDense(n, width, nil), Q95: mat.NewDense(n, width, nil)}
	parallel.Chunks(n, pointsPerTask, func(from, to int) {
		for i := from; i < to; i++ {
			means, sds, lows, highs := p.Mean.RawRowView(i), p.SD.RawRowView(i), p.Q05.RawRowView(i), p.Q95.RawRowView(i)
			for j, t := range b.Transforms {
				centre, sd := means[j], math.Sqrt(sds[j])
				means[j], sds[j] = t.moments(centre, sd)
				lows[j], highs[j] = t.Invert(centre-z90*sd), t.Invert(centre+z90*sd)
			}
		}
	})
	return p
}

// Covariance returns the covariance of all observables at one point of parameter
// values, in their own units. Its diagonal agrees with [Model.Predict], and its
// correlations are those of the transformed observables.
func (m *Model) Covariance(point []float64) *mat.SymDense { return Covariance(m, point) }

// Covariance is [Model.Covariance] for any emulator.
func Covariance(m Emulator, point []float64) *mat.SymDense {
	mean, variance := ComponentsAt(m, mat.NewDense(1, len(point), point))
	var factor mat.Dense
	factor.Apply(func(c, _ int, v float64) float64 { return v * math.Sqrt(variance.At(0, c)) }, m.Basis().Vectors)
	covariance := linalg.Mul(factor.T(), &factor)
	if dropped := m.Basis().Dropped; dropped != nil {
		covariance.Add(covariance, linalg.Mul(dropped.T(), dropped))
	}
	stretch := m.Basis().observe(mean, variance).SD.RawRowView(0)
	for j, residual := range m.Basis().Residual {
		if covariance.RawRowView(j)[j] += residual; stretch[j] > 0 {
			stretch[j] /= math.Sqrt(covariance.At(j, j))
		}
	}
	covariance.Apply(func(i, j int, v float64) float64 { return v * stretch[i] * stretch[j] }, covariance)
	return mat.NewSymDense(len(stretch), covariance.RawMatrix().Data)
}
