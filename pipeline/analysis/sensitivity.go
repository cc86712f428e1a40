package analysis

import (
	"cmp"
	"context"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// eachModel calls use with each system's mean prediction, as a function of the
// prior's parameters. It predicts the measured observables, or all if there are no data.
func eachModel(ctx context.Context, f *results.Folder, o pipeline.Options, prior *calibrate.Prior, use func(*workflow.System, sensitivity.Model) error) error {
	from, err := source(f, o)
	for _, s := range f.Workflow.AllSystems() {
		if err == nil {
			err = withModel(ctx, from, s, func(own sensitivity.Model) error { return use(s, own.Over(prior, s.Parameters, s.Rename, s.Prefix())) })
		}
	}
	return err
}

func withModel(ctx context.Context, from posterior.Source, s *workflow.System, use func(sensitivity.Model) error) error {
	if s.Emulator.None {
		simulator, err := from.Simulator(s)
		if err != nil {
			return err
		}
		return simulator.Direct(ctx, func(m calibrate.Model) error { return use(sensitivity.Direct(m)) })
	}
	measured, errData := from.Measured(s)
	model, err := from.Emulator(s)
	if err = cmp.Or(errData, err); err != nil {
		return err
	}
	return use(sensitivity.Emulated(model, measured))
}

// Sobol returns the Sobol indices of every observable over the prior. Zero samples stands for a default.
func Sobol(ctx context.Context, f *results.Folder, samples int, o pipeline.Options) (*results.Sobol, error) {
	prior, err := posterior.Prior(f.Workflow)
	if err != nil {
		return nil, err
	}
	if prior.Tied() {
		o.Logger().Warn("Sobol indices need independent parameters, so these are for the product of the prior's marginals")
	}
	sobol := &results.Sobol{Parameters: lists.Map(prior.Parameters(), func(p calibrate.Parameter) string { return p.Name })}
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
	err = WithPosterior(ctx, f, o, func(p *calibrate.Posterior) (err error) {
		c, err = sensitivity.Constrain(ctx, p, lists.Map(w.AllSystems(), (*workflow.System).Prefix), draws.Draws, w.Sampler, rng.Seed(w.Seed, "groups"))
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
