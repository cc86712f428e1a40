package calibrate

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// Plan draws all that a forecast needs, for rows that would be measured with independent errors.
// Its quantities are the parameters and the derived numbers, and each row is an option.
func (p *Posterior) Plan(ctx context.Context, draws *mat.Dense, planned Rows, derived map[string]Derived, seed uint64, predictors ...Predictor) (predict.Plan, error) {
	all, err := p.parse(derived, predictors)
	if err != nil {
		return predict.Plan{}, err
	}
	numbers, m := all.numbers(), len(planned.Observables)
	values, prediction, err := p.derivedDraws(ctx, all, numbers, draws, planned, withEmulatorErrors, seed, predictors)
	if err != nil {
		return predict.Plan{}, err
	}
	if i := slices.IndexFunc(prediction.Sigma[:m], func(sigma float64) bool { return !positive(sigma) }); i >= 0 {
		return predict.Plan{}, planned.at(i, "a forecast needs the error with which %s would be measured", planned.Observables[i]).
			WithFix("Give a positive standard deviation in a column `sigma`.")
	}

	plan := predict.Plan{
		Names: slices.Concat(prediction.Parameters, numbers), Parameters: len(prediction.Parameters),
		Quantities: linalg.FromColumns(append(lists.Map(prediction.Parameters, prediction.column), lists.Map(numbers, func(name string) []float64 { return values[name].draws[0] })...)),
		True:       linalg.View(prediction.True, 0, linalg.Rows(draws), 0, m), Sigma: prediction.Sigma[:m], Options: predict.Options(planned.Names()),
	}
	if prediction.emulatorErrors != nil {
		plan.EmulatorError = linalg.FromColumns(prediction.emulatorErrors)
	}
	return plan, nil
}
