package emulator

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/numeric"
)

// shrinkNoisyValues moves each value with an unusually large error towards its
// prediction from the other runs, by the ratio of the variances, and caps that
// error. It works in place, and returns the number of values changed.
func shrinkNoisyValues(p *sharedGP, y, errors *mat.Dense) int {
	if errors == nil {
		return 0
	}
	type noisyValue struct {
		i, j                 int
		value, weight, reach float64
	}
	var noisy []noisyValue
	usual := perColumn(errors, func(_ int, column []float64) float64 { return numeric.Median(column) })
	ratios := make([]float64, 0, len(usual))
	for i := range y.RawMatrix().Rows {
		row := errors.RawRowView(i)
		ratios = ratios[:0]
		for j, e := range row {
			if usual[j] > 0 {
				ratios = append(ratios, e/usual[j])
			}
		}
		if len(ratios) == 0 {
			return 0
		}
		level := unusualError * max(1, numeric.Median(ratios))
		for j, e := range row {
			if limit := level * usual[j]; e > limit {
				noisy = append(noisy, noisyValue{i, j, y.At(i, j), limit * limit / (e * e), maxShift * e})
				row[j] = limit
			}
		}
	}
	const passes = 3 // such values spoil each other's predictions at first
	for pass := 0; pass < passes && noisy != nil; pass++ {
		residuals := p.residuals(y)
		for _, s := range noisy {
			predicted := y.At(s.i, s.j) - residuals.At(s.i, s.j)
			y.Set(s.i, s.j, s.value+numeric.Clamp((1-s.weight)*(predicted-s.value), -s.reach, s.reach))
		}
	}
	return len(noisy)
}

// decoupleErrors makes the errors of transformed values independent of the runs' own noise.
//
// An error e is carried through g by the slope at the noisy value. Unless e follows that
// value too, a run that is high by a share ρ gets an error that is low by up to (1 − Power)·ρ.
// High runs then weigh more, and the fit is biased by twice the relative variance, however
// many runs there are. So ln e is regressed on ρ, both as leave-one-out residuals, and that
// dependence is removed in place. y has the values in their own units.
func decoupleErrors(p *sharedGP, transforms []Transform, y, values, errors *mat.Dense) {
	if errors == nil {
		return
	}
	var logErrors mat.Dense
	logErrors.Apply(func(_, _ int, e float64) float64 { return math.Log(max(e, math.SmallestNonzeroFloat64)) }, errors)
	residuals, excess := p.residuals(values), p.residuals(&logErrors)
	perColumn(residuals, func(j int, rho []float64) struct{} {
		var cross, square float64
		t := transforms[j]
		for i := 0; t != Identity && i < len(rho); i++ {
			unit := math.Pow(y.At(i, j), t.Power)
			reach := maxShift * min(errors.At(i, j)/unit, maxRelativeError) // beyond it the residual is the prediction's error
			rho[i] = numeric.Clamp(rho[i]/unit, -reach, reach)
			cross, square = cross+rho[i]*excess.At(i, j), square+rho[i]*rho[i]
		}
		for i := 0; square > 0 && i < len(rho); i++ {
			errors.Set(i, j, errors.At(i, j)*math.Exp(-numeric.Clamp(cross/square, t.Power-1, 0)*rho[i]))
		}
		return struct{}{}
	})
}
