package forward

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/internal/scratch"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

const (
	// gaussNewtonSteps each shrink the distance to the best fit by about the data's relative error.
	gaussNewtonSteps = 3
	// momentPoints is the number of points that measure the components' covariance.
	momentPoints = 256
)

// bestFit returns the predictions at which the transforms are linearised.
//
// The tangent at the measured values would weigh the bins that fluctuated low
// the most, and over m bins bias the fit by about √m times their relative
// error, in standard deviations. The best fit needs no search: it is the mean
// of the predictions given the data, when the components are taken as normal
// with their mean and covariance over the design.
func (e *emulated) bestFit(errors covariance.Matrix) []float64 {
	// Keeping to the runs' range keeps the point positive whatever the data are.
	withinRuns := func(i int, y float64) float64 { return numeric.Clamp(y, e.traits.Low[i], e.traits.High[i]) }
	y, at := e.data.Values, make([]float64, len(e.data.Values))
	for i := range at {
		at[i] = withinRuns(i, y[i])
	}
	mean, directions := e.moments()
	for range gaussNewtonSteps {
		l := e.basis.Linearised(at).Tangent
		if e.data.Counts {
			errors = likelihood.CountErrors(at)
		}
		var prior covariance.Matrix
		for _, direction := range directions {
			v := l.Predict(nil, direction)
			prior.LowRank = append(prior.LowRank, floats.SubTo(v, v, l.Centre))
		}
		w, err := errors.Plus(l.Dropped).Plus(prior).Whitener()
		if err != nil { // errors so small that the data are their own best fit
			break
		}
		residual := l.Predict(nil, mean)
		w.Apply(floats.SubTo(residual, y, residual), new(scratch.Stack))
		w.ApplyTransposed(residual, new(scratch.Stack))
		for i, noise := range errors.Times(residual) {
			g := e.basis.Transforms[i]
			step := g.Slope(at[i]) * (y[i] - noise - at[i])
			at[i] = withinRuns(i, g.Invert(g.Apply(at[i])+step))
		}
	}
	return at
}

// componentMoments returns the components' mean over the design, and directions
// whose outer products sum to their covariance.
func componentMoments(e emulator.Emulator) (mean []float64, directions [][]float64) {
	random := rng.New(0, "survey")
	unit, z := mat.NewDense(momentPoints, len(e.Space()), nil), mat.NewDense(momentPoints, linalg.Rows(e.Basis().Vectors), nil)
	unit.Apply(func(int, int, float64) float64 { return random.Float64() }, unit)
	e.Components(emulator.Moments{Mean: z}, unit)
	var pc stat.PC
	if pc.PrincipalComponents(z, nil) {
		var vectors mat.Dense
		pc.VectorsTo(&vectors)
		for c, variance := range pc.VarsTo(nil) {
			direction := mat.Col(nil, c, &vectors)
			directions = append(directions, floats.ScaleTo(direction, covariance.SD(variance), direction))
		}
	}
	return linalg.ColumnMeans(z), directions
}
