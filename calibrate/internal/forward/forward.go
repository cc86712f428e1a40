// Package forward holds the forward models, which map parameters to observables.
package forward

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/numeric"
)

// Forward is a model as a likelihood term sees it, whether an emulator or the
// simulator itself. It gives a vector of outputs for each point, with variances
// if it is uncertain. It is never modified.
type Forward interface {
	// Traits describes the model. The result must not be modified.
	Traits() *Traits
	// Argument ties argument j to the working coordinate of an axis. A fixed
	// parameter's axis has both ends at its value.
	Argument(j int, axis design.Range) (Argument, error)
	// Evaluate fills the fields of dst that are not nil, for each row of arguments.
	Evaluate(dst emulator.Moments, arguments *mat.Dense, r Request) error
	// WithoutError returns the model that takes its mean as exact.
	WithoutError() Forward

	// For returns the model prepared for data with these typical errors. Columns gives each
	// measurement's place among the model's observables. The methods below need this step.
	For(data likelihood.Observed, columns []int, errors covariance.Matrix) (Forward, error)
	// Likelihood returns the density of the data, were these their errors.
	Likelihood(errors covariance.Matrix) (likelihood.Density, error)
	// SharedLikelihood is Likelihood for errors that hold gridded processes, and are typically these.
	SharedLikelihood(s likelihood.Shared, typical covariance.Matrix) likelihood.Density
	// Mean returns the prediction for some outputs, with its transforms linearised.
	Mean(outputs []float64) []float64
	// Transformed returns that prediction before the transforms are inverted.
	Transformed(outputs []float64) []float64
	// Covariance returns the error of both predictions, given the outputs' variances.
	Covariance(variance []float64) (mean, transformed covariance.Matrix)
	// Scatter returns the part of the first of those that is a single run's scatter about the mean.
	Scatter(variance []float64) covariance.Matrix
	// Draw returns the prediction at a point, plus one draw of its error.
	Draw(p *likelihood.Point, random *rand.Rand) ([]float64, error)
}

// Traits says what a model can do.
type Traits struct {
	// Outputs counts the numbers that it gives for each point. The last Scatter of them are a single run's.
	Outputs, Scatter int
	// Differentiable models give gradients, and Uncertain ones variances.
	Differentiable, Uncertain bool
	// Stochastic says that it takes seeds.
	Stochastic bool

	// The other fields are set by [Forward.For], with one entry for each measurement.
	Transforms []emulator.Transform
	// Low and High bound the values for which the model has evidence.
	Low, High []float64
	// At holds the values at which the transforms are linearised, if there are any.
	At []float64
	// Linearised says that the likelihood ignores the curvature of the transforms.
	Linearised bool
}

// Request says what is asked of a model.
type Request struct {
	Variance, Gradient bool
	// Sketch allows a rough answer.
	Sketch bool
	// Seeds, one for each point, ask a stochastic model for a simulation.
	Seeds []uint64
}

// Argument is one of a model's arguments as a function of a working coordinate.
type Argument interface {
	At(u float64) float64
	Slope(u float64) float64
}

// Value is the argument that is a parameter's value. Its working coordinate is the
// distance from an origin, on the parameter's scale, as a share of the range.
type Value design.Range

// farEdge is the lower edge from which a range is measured from zero instead of from
// that edge, since −10²⁰ + u·2·10²⁰ has no digits left for a value of 3.
const farEdge = -1e6

func (v Value) origin() float64 {
	if v.Low < farEdge {
		return min(v.High, 0)
	}
	return v.Low
}

// Bounds returns the working coordinates of the range's edges, which as a rule are 0 and 1.
func (v Value) Bounds() (low, high float64) {
	if v.Low < farEdge {
		return v.Working(v.Low), v.Working(v.High)
	}
	return 0, 1
}

// At returns the value, kept inside the range against rounding.
func (v Value) At(u float64) float64 {
	if v.Log {
		return numeric.Clamp(design.Range(v).FromUnit(u), v.Low, v.High)
	}
	return numeric.Clamp(v.origin()+u*(v.High-v.Low), v.Low, v.High)
}

// Working is the inverse of [Value.At].
func (v Value) Working(value float64) float64 {
	if v.Log {
		return design.Range(v).ToUnit(value)
	}
	return (value - v.origin()) / (v.High - v.Low)
}

// Slope returns the derivative of [Value.At].
func (v Value) Slope(u float64) float64 { return v.SlopeAt(v.At(u)) }

// SlopeAt is [Value.Slope] where the parameter has the given value.
func (v Value) SlopeAt(value float64) float64 {
	if v.Log {
		return value * math.Log(v.High/v.Low)
	}
	return v.High - v.Low
}

// whiten factors a covariance of the data, and reports a failure as the user's.
func whiten(c covariance.Matrix, data likelihood.Observed) (*covariance.Whitener, error) {
	w, err := c.Whitener()
	if row, ok := errors.AsType[covariance.SingularError](err); ok {
		return nil, fault.Setting("data", "the error of %s vanishes beside the model's correlated errors", data.Names[row]).
			WithFix("Check its units and its error.")
	}
	if err != nil {
		return nil, fault.Setting("data", "%v", err)
	}
	return w, nil
}
