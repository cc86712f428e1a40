package calibrate

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/numeric"
)

func (d *Data) useCounts(m Measurements, model ErrorModel) error {
	if m.Covariance != nil || len(m.Systematics) > 0 || len(model.Systematics) > 0 || model.Discrepancy != nil || model.Noise != nil {
		return fault.Setting("data.likelihood", "counts take no covariance, systematics, noise or discrepancy").
			WithFix("Declare a shared uncertainty under normalisation, or use the gaussian likelihood.")
	}
	for i, n := range d.values {
		if !isCount(n) {
			return m.at(i, "%s is %g, and the poisson likelihood needs a whole count", d.observables[i], n)
		}
	}
	d.errors = likelihood.CountErrors(d.values)
	return nil
}

func isCount(n float64) bool { return n >= 0 && n == math.Trunc(n) }

func (d *Data) useCovariance(m Measurements, model ErrorModel) error {
	if len(model.Systematics) > 0 {
		return fault.Setting("data.systematics", "the covariance replaces all the data's errors, so these would have no effect").
			WithFix("Keep either systematics or covariance.")
	}
	if err := covariance.Check(m.Covariance, d.observables); err != nil {
		return (&fault.Input{File: m.CovarianceFile, Cause: err.Error()}).
			WithFix("Check those rows, and that the matrix was written with all its digits.")
	}
	var symmetric mat.Dense
	symmetric.Apply(func(i, j int, c float64) float64 { return (c + m.Covariance.At(j, i)) / 2 }, m.Covariance)
	if d.errors = covariance.Dense(&symmetric); model.Proportional == "all" {
		d.parts = errorParts{{d.errors, d.values}}
	} else {
		d.parts = d.splitCovariance(&symmetric)
	}
	return nil
}

func (d *Data) useErrors(m Measurements, model ErrorModel) error {
	if m.Sigma == nil && m.Systematics == nil && model.Noise == nil {
		return m.at(0, "the measurements have no errors").
			WithFix("Add a sigma column, give a covariance, infer them with data.noise, or for counts set likelihood: poisson.")
	}
	d.errors.Diagonal = make([]float64, len(d.values))
	for i, sigma := range m.Sigma {
		if math.IsNaN(sigma) && model.Noise != nil {
			continue
		}
		if !numeric.Finite(sigma) || sigma < 0 {
			return m.at(i, "the error of %s is %g", d.observables[i], sigma)
		}
		d.errors.Diagonal[i] = sigma * sigma
	}
	d.parts = errorParts{{Matrix: d.errors}}
	if err := d.addSystematics(m, model); err != nil {
		return err
	}
	d.errors = d.parts.at(nil)
	return nil
}

// noisyErrors returns the measurements' covariance with a typical noise.
func (d *Data) noisyErrors() covariance.Matrix {
	noise := d.noise(d.discrepancy.typical())
	return d.errors.Plus(covariance.Matrix{Diagonal: slices.Repeat([]float64{noise * noise}, len(d.values))})
}

// checkErrors refuses a covariance that cannot be factored.
func (d *Data) checkErrors(m Measurements) error {
	total := d.noisyErrors()
	if i := slices.Index(total.Variances(), 0); i >= 0 {
		return m.at(i, "the total error of %s is zero", d.observables[i]).WithFix("Give it an error, or leave it out.")
	}
	_, err := total.Whitener()
	if row, ok := errors.AsType[covariance.SingularError](err); ok {
		return m.at(int(row), "%v: %s has no error that is independent of the other bins'", err, d.observables[row]).
			WithFix("Give it a statistical error.")
	}
	if err != nil {
		return fault.Setting("data.systematics", "%v", err)
	}
	return nil
}
