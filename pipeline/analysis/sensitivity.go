package analysis

import (
	"cmp"
	"context"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// eachModel calls use with each system's mean prediction, as a function of the
// prior's parameters. It predicts the rows of the data or, without any, every observable.
func eachModel(ctx context.Context, f *results.Folder, o pipeline.Options, prior *calibrate.Prior, use func(*workflow.System, sensitivity.Model) error) error {
	from, err := source(f, o)
	for _, s := range f.Workflow.MeasuredSystems() {
		if err == nil {
			err = withModel(ctx, from, s, func(own sensitivity.Model) error { return use(s, own.Over(prior, s.Parameters, s.Rename, s.Prefix())) })
		}
	}
	return err
}

func withModel(ctx context.Context, from posterior.Source, s *workflow.System, use func(sensitivity.Model) error) error {
	requests, err := from.Requests(s)
	if err != nil {
		return err
	}
	if s.Emulator.None {
		simulator, err := from.Simulator(s)
		if err != nil {
			return err
		}
		return simulator.Direct(ctx, func(m calibrate.Model) error {
			if requests.Outputs == nil {
				requests = atCentre(s, m.Observables)
			}
			view, err := m.View(requests)
			if err != nil {
				return err
			}
			return use(sensitivity.Direct(view))
		})
	}
	model, err := from.Emulator(s)
	if err != nil {
		return err
	}
	if requests.Outputs == nil {
		requests = atCentre(s, model.Basis().Observables)
	}
	view, err := emulator.View(model, requests)
	if err != nil {
		return err
	}
	return use(sensitivity.Emulated(view, requests.Names()))
}

// atCentre asks for the outputs with each control in the middle of its range.
func atCentre(s *workflow.System, outputs []string) calibrate.Requests {
	return calibrate.Requests{Outputs: outputs, Controls: lists.Map(calibrate.Controls(s.Parameters), func(p calibrate.Parameter) calibrate.Control {
		return calibrate.Control{Name: p.Name, Values: slices.Repeat([]float64{p.Axis().FromUnit(0.5)}, len(outputs))}
	})}
}

// Sobol returns the Sobol indices of every observable over the prior. Zero samples stands for a default.
func Sobol(ctx context.Context, f *results.Folder, samples int, o pipeline.Options) (*results.Sobol, error) {
	prior, err := posterior.Sampled(f)
	if err != nil {
		return nil, err
	}
	if prior.Tied() {
		o.Logger().Warn("Sobol indices need independent parameters, so these are for the product of the prior's marginals")
	}
	_, end := o.Track("sobol")
	defer end()
	sobol := &results.Sobol{Parameters: prior.Names()}
	err = eachModel(ctx, f, o, prior, func(_ *workflow.System, model sensitivity.Model) error {
		indices, err := sensitivity.Sobol(ctx, prior, model, samples, rng.Seed(f.Workflow.Seed, "sobol"))
		sobol.Indices = append(sobol.Indices, indices...)
		return err
	})
	if err != nil {
		return nil, err
	}
	keep(ctx, f, o, results.SobolFile, sobol, "sobol-")
	return sobol, nil
}

// Constraints finds the responses at the posterior and the information gained,
// and calibrates without each group of data. Groups in tension join the verdict.
func Constraints(ctx context.Context, f *results.Folder, o pipeline.Options) (c *sensitivity.Constraints, err error) {
	w := f.Workflow
	draws, errDraws := f.Draws()
	prior, err := posterior.Prior(w)
	if err = cmp.Or(errDraws, err); err != nil {
		return nil, err
	}
	progress, end := o.Track("groups")
	defer end()
	options := sensitivity.Options{
		Sampler: w.Sampler, Reweight: draws.Converged && draws.Method == "auto",
		Seed: rng.Seed(w.Seed, "groups"), Progress: func(done, total int) { progress(done, total, "") },
	}
	err = WithPosterior(ctx, f, o, func(p *calibrate.Posterior) (err error) {
		c, err = sensitivity.Constrain(ctx, p, lists.Map(w.MeasuredSystems(), (*workflow.System).Prefix), draws.Draws, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = eachModel(ctx, f, o, prior, func(s *workflow.System, model sensitivity.Model) error {
		data, err := f.Data(s)
		if err != nil {
			return err
		}
		responses, err := sensitivity.Responses(prior, model, data.Sigma(), draws.Draws)
		c.Responses = append(c.Responses, responses...)
		return err
	})
	if err != nil {
		return nil, err
	}
	keep(ctx, f, o, results.InformationFile, c, "information")
	return c, nil
}
