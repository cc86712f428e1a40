package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/internal/inputs"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// chosen returns the named system, or all if the name is empty.
func chosen(f *results.Folder, system string) ([]*workflow.System, error) {
	if system == "" {
		return f.Workflow.AllSystems(), nil
	}
	s, err := f.System(system)
	return []*workflow.System{s}, err
}

// ReadRows reads a table of rows to predict or to plan. They are the named system's, or else of those in their column `system`.
func ReadRows(f *results.Folder, path, system string) (results.Rows, error) {
	systems, err := chosen(f, system)
	if err != nil {
		return results.Rows{}, err
	}
	return inputs.ReadRows(path, systems...)
}

// EveryOutput returns a row for each output of the named system, or of all, at each setting of the controls that the data have.
func EveryOutput(ctx context.Context, f *results.Folder, system string, o pipeline.Options) (rows results.Rows, _ error) {
	systems, err := chosen(f, system)
	if err != nil {
		return rows, err
	}
	from, err := source(f, o)
	if err != nil {
		return rows, err
	}
	for _, s := range systems {
		outputs, rare, err := from.Outputs(ctx, s)
		if err != nil {
			return rows, err
		} else if rare != nil {
			o.Logger().Warn(fmt.Sprintf("many runs lack %s; to predict such outputs, name them in a table of rows", fault.List(rare)))
		} else if !f.HasAllOutputs(s) {
			o.Logger().Warn("these results keep only the measured columns of the runs; `emucal run`, beside the tables, adds any others")
		}
		own, err := atSettings(f, s, outputs)
		if err != nil {
			return rows, err
		}
		rows.Rows = rows.Join(own)
	}
	return inputs.Spelled(rows.Rows, false), nil
}

func atSettings(f *results.Folder, s *workflow.System, outputs []string) (rows calibrate.Rows, _ error) {
	measured, err := f.Requests(s)
	if err != nil {
		return rows, err
	}
	settings, _ := measured.Settings()
	if controls := calibrate.Controls(s.Parameters); s.Data == nil && len(controls) > 0 {
		return rows, fault.At(f.Dir(), 0, "no data say at which %s to predict %s", controls[0].Name, s.Name).WithFix("Give a table of rows.")
	} else if s.Data == nil {
		settings = [][]float64{nil}
	}
	rows.Observables = slices.Repeat(outputs, len(settings))
	for k, c := range measured.Controls {
		rows.Controls = append(rows.Controls, calibrate.Control{Name: c.Name, Values: lists.Generate(len(rows.Observables), func(i int) float64 {
			return settings[i/len(outputs)][k]
		})})
	}
	if s.Name != "" {
		rows.Systems = slices.Repeat([]string{s.Name}, len(rows.Observables))
	}
	return rows, nil
}

// onPosterior is [WithPosterior] that also gives the source.
func onPosterior(ctx context.Context, f *results.Folder, o pipeline.Options, use func(posterior.Source, *calibrate.Posterior) error) error {
	from, err := source(f, o)
	if err == nil {
		_, err = f.Draws() // which says best why unfinished results will not do
	}
	if err != nil {
		return err
	}
	return f.Workflow.Locate(from.With(ctx, func(p *calibrate.Posterior) error { return use(from, p) }))
}

// Predict returns joint draws of the rows. It makes no run for an emulator, and changes no result. The first
// time that an unmeasured output is asked for, it trains an emulator of all the outputs, and keeps it in the folder.
func Predict(ctx context.Context, f *results.Folder, rows results.Rows, o pipeline.Options) (prediction *calibrate.Prediction, err error) {
	err = onPosterior(ctx, f, o, func(from posterior.Source, p *calibrate.Posterior) (err error) {
		prediction, err = from.Predict(ctx, p, rows.Rows)
		return err
	})
	return prediction, err
}

// mostPlanned bounds the rows of a forecast, each of which takes a regression.
const mostPlanned = 1000

// Forecast says how far measurements of the rows would narrow each parameter and derived number. It ranks the rows
// one by one or, if by names one of their file's columns, in sets that have the same text there.
func Forecast(ctx context.Context, f *results.Folder, rows results.Rows, by string, o pipeline.Options) ([]predict.Forecast, error) {
	labels, numbers := rows.Column(by), len(rows.Observables)
	if numbers == 0 || numbers > mostPlanned {
		return nil, fault.Setting("rows", "a forecast takes from 1 to %d rows, not %d", mostPlanned, numbers)
	} else if by != "" && labels == nil {
		return nil, fault.At("--by", 0, "the rows have no column %q", by).WithFix("Their columns are %s.", fault.List(rows.Header))
	}
	var plan predict.Plan
	seed := rng.Seed(f.Workflow.Seed, "forecast")
	err := onPosterior(ctx, f, o, func(from posterior.Source, p *calibrate.Posterior) (err error) {
		for _, t := range p.Terms() {
			numbers += len(t.Data().Values())
		}
		draws, err := from.Thinned(numbers)
		if err != nil {
			return err
		}
		if rows.Sigma, err = plannedErrors(rows, func() (*calibrate.Prediction, error) { return from.Predict(ctx, p, rows.Rows) }); err != nil {
			return err
		}
		plan, err = p.Plan(ctx, draws, rows.Rows, f.Workflow.Derived, seed, from.Predictors(ctx)...)
		return err
	})
	if err != nil {
		return nil, err
	}
	if by != "" {
		plan.Options = predict.Options(labels)
	}
	return plan.Forecast(ctx, seed)
}

// plannedErrors returns the rows' errors. One in percent, of a row that has no value, is of the predicted median.
func plannedErrors(rows results.Rows, predicted func() (*calibrate.Prediction, error)) ([]float64, error) {
	sigma := slices.Clone(rows.Sigma)
	var medians [][]float64
	for i, cell := range rows.Column("sigma") {
		percent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(strings.Replace(cell, ",", ".", 1), "%")), 64)
		if err != nil || !strings.HasSuffix(cell, "%") || numeric.Finite(rows.Values[i]) {
			continue
		}
		if medians == nil {
			p, err := predicted()
			if err != nil {
				return nil, err
			}
			medians = predict.Quantiles(p.True, 0.5)
		}
		sigma[i] = percent / 100 * math.Abs(medians[i][0])
	}
	return sigma, nil
}
