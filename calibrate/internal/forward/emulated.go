package forward

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// emulated asks an emulator. Its arguments are that emulator's unit coordinates,
// and its outputs the components.
type emulated struct {
	emulator emulator.Emulator
	traits   Traits
	data     likelihood.Observed
	basis    likelihood.Basis
	// scatterResidual is that of the emulator's basis, for the data.
	scatterResidual []float64
	// moments are the emulator's [componentMoments], which all its sets of data share.
	moments func() ([]float64, [][]float64)
}

// Emulated returns the model whose predictions and errors are an emulator's.
func Emulated(e emulator.Emulator) Forward {
	moments := sync.OnceValues(func() ([]float64, [][]float64) { return componentMoments(e) })
	return &emulated{emulator: e, moments: moments, traits: Traits{Outputs: linalg.Rows(e.Basis().Vectors), Scatter: e.Basis().Scatter, Differentiable: true, Uncertain: true}}
}

func (e *emulated) Traits() *Traits { return &e.traits }

// affine is a unit coordinate of an emulator, whose range need not be the prior's.
type affine struct{ offset, slope float64 }

func (a affine) At(u float64) float64  { return a.offset + a.slope*u }
func (a affine) Slope(float64) float64 { return a.slope }

func (e *emulated) Argument(j int, axis design.Range) (Argument, error) {
	own := e.emulator.Space()[j]
	switch low := own.ToUnit(axis.Low); {
	case axis.Low == axis.High:
		return affine{offset: low}, nil
	case axis.Log == own.Log:
		return affine{own.ToUnit(Value(axis).At(0)), own.ToUnit(axis.High) - low}, nil
	}
	return nil, fault.Setting("parameters", "%s has another scale than the one it was emulated on", axis.Name).
		WithFix("Keep the scale, and choose the prior with prior: uniform or log-uniform.")
}

func (e *emulated) Evaluate(dst emulator.Moments, arguments *mat.Dense, r Request) error {
	if r.Sketch {
		e.emulator.Sketch(dst, arguments)
	} else {
		e.emulator.Components(dst, arguments)
	}
	return nil
}

func (e emulated) WithoutError() Forward {
	e.traits.Uncertain = false
	return &e
}

func (e emulated) For(data likelihood.Observed, columns []int, errors covariance.Matrix) (Forward, error) {
	b := e.emulator.Basis()
	e.data, e.traits.Low, e.traits.High = data, lists.Pick(b.Low, columns), lists.Pick(b.High, columns)
	e.basis, e.scatterResidual = likelihood.NewBasis(b, columns), lists.Pick(b.ScatterResidual, columns)
	// Counts need the best fit even without a transform, since it sets their variance.
	if data.Counts || e.basis.Transformed() != nil {
		at := e.bestFit(errors)
		if i := slices.IndexFunc(at, numeric.NotFinite); i >= 0 {
			return nil, fmt.Errorf("the emulator's prediction of %s is not a number", data.Names[i])
		}
		e.basis, e.traits.At = e.basis.Linearised(at), at
	}
	if !e.traits.Uncertain {
		e.basis.Latent.Dropped, e.basis.Tangent.Dropped = covariance.Zero(len(columns)), covariance.Zero(len(columns))
	}
	e.traits.Transforms, e.traits.Linearised = e.basis.Transforms, !data.Counts && len(e.basis.Transformed()) > likelihood.MaxCurved
	return &e, nil
}

func (e *emulated) Likelihood(errors covariance.Matrix) (likelihood.Density, error) {
	if e.data.Counts {
		errors = likelihood.CountErrors(e.basis.At)
	}
	w, err := whiten(errors.Plus(e.basis.Tangent.Dropped), e.data)
	switch {
	case err != nil:
		return nil, err
	case e.data.Counts:
		return likelihood.EmulatedPoisson(e.data, e.basis, w), nil
	}
	return likelihood.EmulatedGaussian(e.data, e.basis, errors, w), nil
}

func (e *emulated) SharedLikelihood(s likelihood.Shared, typical covariance.Matrix) likelihood.Density {
	return s.Emulated(e.data, e.basis, typical)
}

func (e *emulated) Mean(z []float64) []float64        { return e.basis.Tangent.Predict(nil, z) }
func (e *emulated) Transformed(z []float64) []float64 { return e.basis.Latent.Predict(nil, z) }

func (e *emulated) Covariance(variance []float64) (mean, transformed covariance.Matrix) {
	return e.basis.Tangent.Covariance(variance), e.basis.Latent.Covariance(variance)
}

func (e *emulated) Scatter(variance []float64) covariance.Matrix {
	if variance == nil || e.scatterResidual == nil {
		return covariance.Matrix{}
	}
	first, diagonal := e.traits.Outputs-e.traits.Scatter, slices.Clone(e.scatterResidual)
	for _, i := range e.basis.Transformed() {
		diagonal[i] /= math.Pow(e.basis.Transforms[i].Slope(e.basis.At[i]), 2)
	}
	own := likelihood.Linear{Centre: e.basis.Tangent.Centre, Vectors: e.basis.Tangent.Vectors[first:], Dropped: covariance.Matrix{Diagonal: diagonal}}
	return own.Covariance(variance[first:])
}

func (e *emulated) Draw(p *likelihood.Point, random *rand.Rand) ([]float64, error) {
	y := e.Transformed(p.Draw(random))
	err := e.basis.Latent.Dropped.AddNoise(y, random)
	for i, g := range e.basis.Transforms {
		y[i] = g.Invert(y[i])
	}
	return y, err
}
