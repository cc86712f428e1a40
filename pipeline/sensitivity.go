package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
)

// means returns the system's measured observables, or all if it has no data, as a
// function of the system's own space. The caller must call stop, unless it is nil.
func (s *System) means(ctx context.Context) (model sensitivity.Model, stop func() error, err error) {
	if s.Data != nil {
		m, err := s.Measurements()
		if model.Observables = m.Observables; err != nil {
			return model, nil, err
		}
	}
	if s.Emulator.None {
		direct, stop, err := s.direct(ctx, model.Observables)
		model.Predict = func(points *mat.Dense) (*mat.Dense, error) {
			y := mat.NewDense(points.RawMatrix().Rows, len(direct.Observables), nil)
			return y, direct.Predict(y, points)
		}
		return model, stop, err
	}
	e, err := s.Model()
	if err != nil {
		return model, nil, err
	}
	basis, column := e.Basis(), columnsByName(e.Basis().Observables)
	if model.Observables == nil {
		model.Observables = basis.Observables
	}
	columns := lists.Map(model.Observables, func(name string) int { return column[name] })
	model.Predict = func(points *mat.Dense) (*mat.Dense, error) {
		n := points.RawMatrix().Rows
		z, y := mat.NewDense(n, basis.Vectors.RawMatrix().Rows, nil), mat.NewDense(n, len(columns), nil)
		e.Sketch(emulator.Moments{Mean: z}, e.Space().ToUnit(points))
		latent := linalg.Mul(z, basis.Vectors)
		for i := range n {
			from, to := latent.RawRowView(i), y.RawRowView(i)
			for k, j := range columns {
				to[k] = basis.Transforms[j].Invert(basis.Centre[j] + from[j])
			}
		}
		return y, nil
	}
	return model, nil, nil
}

// eachModel calls use with the prior, and each system's means as a function of the prior's parameters.
func (r *Results) eachModel(ctx context.Context, use func(*calibrate.Prior, *System, sensitivity.Model) error) error {
	prior, err := calibrate.NewPrior(r.unlabelled(), r.Workflow.Joint)
	if err = cmp.Or(err, r.checkSimulators()); err != nil {
		return err
	}
	free := columnsByName(lists.Map(prior.Parameters(), func(p calibrate.Parameter) string { return p.Name }))
	for _, s := range r.Systems {
		own, stop, err := s.means(ctx)
		if err != nil {
			return err
		}
		ranged := slices.DeleteFunc(slices.Clone(s.Parameters), func(p calibrate.Parameter) bool { return p.Range == nil })
		err = use(prior, s, sensitivity.Model{
			Observables: lists.Map(own.Observables, func(name string) string { return s.prefix() + name }),
			Predict: func(points *mat.Dense) (*mat.Dense, error) {
				n := points.RawMatrix().Rows
				x := mat.NewDense(n, len(ranged), nil)
				for j, p := range ranged {
					if p.Fixed != nil {
						x.SetCol(j, slices.Repeat([]float64{*p.Fixed}, n))
					} else {
						x.SetCol(j, mat.Col(nil, free[cmp.Or(s.Rename[p.Name], p.Name)], points))
					}
				}
				return own.Predict(x)
			},
		})
		if stop != nil {
			err = errors.Join(err, stop())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Sobol returns the Sobol indices of every observable over the prior, and adds
// them to the report. Zero samples stands for a default. Of o it uses Log.
func (r *Results) Sobol(ctx context.Context, samples int, o Options) (indices []sensitivity.Index, err error) {
	// By default few parameters get more samples, at the same cost.
	const leastSamples, predictions = 8192, 160_000
	var parameters []string
	err = r.eachModel(ctx, func(prior *calibrate.Prior, _ *System, model sensitivity.Model) error {
		if prior.Tied() && parameters == nil && o.Log != nil {
			o.Log.Warn("Sobol indices need independent parameters, so these are for the product of the prior's marginals")
		}
		parameters = lists.Map(prior.Parameters(), func(p calibrate.Parameter) string { return p.Name })
		own, err := sensitivity.Sobol(ctx, prior, model, cmp.Or(samples, max(leastSamples, predictions/(len(parameters)+2))), rng.Seed(r.Workflow.Seed, "sobol"))
		indices = append(indices, own...)
		return err
	})
	if err != nil {
		return nil, err
	}
	makeFinite(&indices)
	type index = sensitivity.Index
	var t store.Table
	t.Add("observable", lists.Map(indices, func(i index) string { return i.Observable }))
	t.Add("parameter", lists.Map(indices, func(i index) string { return i.Parameter }))
	t.Add("first", lists.Map(indices, func(i index) float64 { return i.First }))
	t.Add("total", lists.Map(indices, func(i index) float64 { return i.Total }))
	t.Add("first_error", lists.Map(indices, func(i index) float64 { return i.FirstError }))
	t.Add("total_error", lists.Map(indices, func(i index) float64 { return i.TotalError }))
	r.keep(ctx, o, sobolFile, t, &parameters)
	return indices, nil
}

// Constraints says which data constrain which parameters at the posterior.
type Constraints struct {
	// Parameters, without the nuisances, give the order of every list of bits.
	Parameters []string `json:"parameters"`
	// Information is each parameter's gain from prior to posterior, in bits.
	Information []float64              `json:"information_bits"`
	Groups      []sensitivity.Group    `json:"groups"`
	Findings    []calibrate.Finding    `json:"findings"`
	Responses   []sensitivity.Response `json:"responses,omitempty"`
}

// Constraints finds the responses at the posterior and the information gained,
// and calibrates without each group of data. Groups in tension join the verdict.
// Of o it uses Log.
func (r *Results) Constraints(ctx context.Context, o Options) (*Constraints, error) {
	draws, err := r.Draws()
	if err != nil {
		return nil, err
	}
	var (
		c         Constraints
		responses []sensitivity.Response
	)
	err = r.eachModel(ctx, func(prior *calibrate.Prior, s *System, model sensitivity.Model) error {
		c.Parameters = draws.Names[:len(prior.Parameters())]
		data, err := s.ErrorModel()
		if err != nil {
			return err
		}
		own, err := sensitivity.Responses(prior, model, data.Sigma(), draws.Draws)
		responses = append(responses, own...)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = r.withPosterior(ctx, func(p *calibrate.Posterior) (err error) {
		options := r.Workflow.Sampler
		options.ESS = 0 // the default gives information to a few hundredths of a bit
		c.Information = sensitivity.Information(p.Prior, draws.Draws)[:len(c.Parameters)]
		c.Groups, err = sensitivity.LeaveOut(ctx, p, lists.Map(r.Systems, (*System).prefix), draws.Draws, options, rng.Seed(r.Workflow.Seed, "groups"))
		return err
	})
	if err != nil {
		return nil, err
	}
	for g := range c.Groups {
		c.Groups[g].Lost = c.Groups[g].Lost[:len(c.Parameters)]
	}
	c.Findings = sensitivity.Findings(c.Groups)
	makeFinite(&responses)
	type response = sensitivity.Response
	var t store.Table
	t.Add("observable", lists.Map(responses, func(r response) string { return r.Observable }))
	t.Add("parameter", lists.Map(responses, func(r response) string { return r.Parameter }))
	t.Add("slope", lists.Map(responses, func(r response) float64 { return r.Slope }))
	t.Add("elasticity", lists.Map(responses, func(r response) float64 { return r.Elasticity }))
	t.Add("shift", lists.Map(responses, func(r response) float64 { return r.Shift }))
	r.keep(ctx, o, informationFile, t, &c)
	c.Responses = responses
	return &c, nil
}
