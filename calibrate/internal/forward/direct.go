package forward

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// Simulator holds the functions of a calibrate.Model, any of which may be nil.
type Simulator struct {
	Predict  func(dst, points *mat.Dense) error
	Jacobian func(dst, jacobian, points *mat.Dense)
	Simulate func(dst, points *mat.Dense, seeds []uint64) error
	// Dropped and Residual give the covariance of the outputs' own error, as in an [emulator.Basis].
	Dropped  *mat.Dense
	Residual []float64
}

// direct calls a simulator. Its arguments are parameter values, and its outputs observables.
type direct struct {
	simulator Simulator
	traits    Traits
	data      likelihood.Observed
	columns   []int
	// own is the error of the measured outputs.
	own covariance.Matrix
}

// Direct returns the model that calls a simulator of so many observables at every point.
func Direct(s Simulator, observables int) Forward {
	return &direct{simulator: s, traits: Traits{Outputs: observables, Differentiable: s.Jacobian != nil, Stochastic: s.Simulate != nil}}
}

func (d *direct) Traits() *Traits                                     { return &d.traits }
func (d *direct) Argument(_ int, axis design.Range) (Argument, error) { return Value(axis), nil }
func (d *direct) WithoutError() Forward                               { return d }
func (d *direct) Mean(outputs []float64) []float64                    { return lists.Pick(outputs, d.columns) }
func (d *direct) Transformed(outputs []float64) []float64             { return d.Mean(outputs) }

func (d *direct) Evaluate(dst emulator.Moments, arguments *mat.Dense, r Request) error {
	switch s := d.simulator; {
	case r.Gradient:
		s.Jacobian(dst.Mean, dst.MeanGrad, arguments)
		return nil
	case r.Seeds != nil && s.Simulate != nil:
		return s.Simulate(dst.Mean, arguments, r.Seeds)
	case s.Predict != nil:
		return s.Predict(dst.Mean, arguments)
	}
	return fault.Setting("sampler.method", "a stochastic simulator has no likelihood").WithFix("Use the method abc, or an emulator.")
}

func (d direct) For(data likelihood.Observed, columns []int, _ covariance.Matrix) (Forward, error) {
	m := len(columns)
	d.data, d.columns, d.traits.Transforms = data, columns, slices.Repeat([]emulator.Transform{emulator.Identity}, m)
	d.traits.Low, d.traits.High = slices.Repeat([]float64{math.Inf(-1)}, m), slices.Repeat([]float64{math.Inf(1)}, m)
	if d.own = covariance.Zero(m); d.simulator.Residual != nil {
		d.own = covariance.Matrix{Diagonal: lists.Pick(d.simulator.Residual, columns), LowRank: linalg.RowViews(linalg.PickColumns(d.simulator.Dropped, columns))}
	}
	return &d, nil
}

func (d *direct) Likelihood(errors covariance.Matrix) (likelihood.Density, error) {
	if d.data.Counts {
		return likelihood.Poisson(d.data, d.columns), nil
	}
	w, err := whiten(errors.Plus(d.own), d.data)
	if err != nil {
		return nil, err
	}
	return likelihood.Gaussian(d.data, d.columns, w), nil
}

func (d *direct) SharedLikelihood(s likelihood.Shared, _ covariance.Matrix) likelihood.Density {
	return s.Direct(d.data, d.columns, d.own)
}

func (d *direct) Covariance([]float64) (mean, transformed covariance.Matrix) {
	return d.own, d.own
}

func (d *direct) Scatter([]float64) covariance.Matrix { return covariance.Matrix{} }

func (d *direct) Draw(p *likelihood.Point, random *rand.Rand) ([]float64, error) {
	y := d.Mean(p.Mean)
	if d.simulator.Residual == nil {
		return y, nil
	}
	return y, d.own.AddNoise(y, random)
}
