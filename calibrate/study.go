package calibrate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// Study is a calibration to runs that are already made. Its fields are those of a workflow.
type Study struct {
	Parameters []Parameter
	Joint      Joint
	Systems    []System
	Sampler    sampler.Options
	Derived    map[string]Derived
	Seed       uint64
	// Earlier, if not nil, is a study whose posterior is the prior: see [Inherit] and [NewEarlier].
	Earlier *Result
}

// System is one simulator's runs, with the data that they are compared with.
type System struct {
	// Runs may hold more observables than the data, in any order.
	Runs emulator.Runs
	// Validation holds runs that only test the emulator. Without any, it is
	// tested by leaving out one run at a time.
	Validation *emulator.Runs
	// Related holds runs of cheaper or similar simulators, from which the emulator learns.
	Related  []emulator.Relative
	Emulator emulator.Options
	Data     *Data
	// Rename maps the runs' parameters to the study's, where their names differ.
	Rename map[string]string
}

// Result is a finished study. Its findings start with the gravest.
type Result struct {
	Verdict Level
	Review
	Posterior *Posterior
	Draws     *sampler.Result
	// LogEvidence is nil for a method that gives none, and Dependence for abc.
	LogEvidence *Evidence
	Dependence  *Dependence
	// Emulators and Scores have one entry for each system.
	Emulators []*emulator.Model
	Scores    []EmulatorSummary
	// Predictors serve [Posterior.Predict] and [Posterior.Plan], with every output of the systems' runs.
	Predictors []Predictor
}

// Run trains an emulator for each system, samples the posterior and checks the result.
// It gives the same draws and verdict as a workflow with the same runs, settings and seed.
// A failed check is not an error.
func Run(ctx context.Context, s Study) (*Result, error) {
	data := lists.Map(s.Systems, func(system System) *Data { return system.Data })
	if len(data) == 0 || slices.Contains(data, nil) {
		return nil, errors.New("calibrate: a study needs systems, each with its data")
	}
	prior, carried, err := s.prior(ctx, data)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(Check(prior, s.Sampler, data...), CheckDerived(s.Derived, slices.Concat(prior.free[:prior.declared], prior.fixed), s.predictors(ctx, nil)...), CheckNames(prior, s.Derived, data...)); err != nil {
		return nil, err
	}
	for _, system := range s.Systems {
		if err := system.Data.rows().CheckControls(system.own(s.Parameters)); err != nil {
			return nil, err
		}
	}
	r := &Result{}
	var terms []*Term
	for _, system := range s.Systems {
		model, err := system.train(ctx)
		if err != nil {
			return nil, err
		}
		term, err := Emulated(model, system.Data.under(system.Emulator))
		if err != nil {
			return nil, err
		}
		terms, r.Emulators = append(terms, term.Renamed(system.Rename)), append(r.Emulators, model)
		r.Scores = append(r.Scores, summaryOf(model))
	}
	if r.Posterior, err = NewPosterior(prior, terms...); err != nil {
		return nil, err
	}
	if r.Draws, err = r.Posterior.Calibrate(ctx, s.Sampler, SamplerSeed(s.Seed), sampler.Hooks{}); err != nil {
		return nil, err
	}
	r.Predictors = s.predictors(ctx, r.Emulators)
	review, err := r.Posterior.Review(r.Draws, s.Derived, s.Seed, r.Predictors...)
	if err != nil {
		return nil, err
	}
	if r.Dependence, err = r.Posterior.Dependence(ctx, r.Draws, s.Seed); err != nil {
		return nil, err
	}
	r.Review, r.LogEvidence = *review, r.Dependence.Qualify(review.Parameters, r.Draws.Evidence)
	r.Findings = append(r.Findings, r.Dependence.Findings()...)
	r.Findings = slices.Concat(r.Findings, r.Posterior.modelFindings(r.Fits), carried)
	check.Sort(r.Findings)
	r.Verdict = Verdict(r.Findings)
	return r, nil
}

// prior returns the study's prior, with the findings on an earlier study that it rests on.
func (s Study) prior(ctx context.Context, data []*Data) (_ *Prior, _ []Finding, err error) {
	if s.Earlier != nil {
		if s.Earlier.Draws.Method == "abc" {
			return nil, nil, ErrEarlierABC()
		}
		from := s.Earlier.Posterior
		if s.Parameters, s.Joint, err = Inherit(s.Parameters, s.Joint, slices.Concat(from.free[:from.declared], from.fixed), from.joint); err != nil {
			return nil, nil, err
		}
	}
	prior, err := NewPrior(s.Parameters, s.Joint)
	if s.Earlier == nil || err != nil {
		return prior, nil, err
	}
	earlier, err := NewEarlier(s.Earlier.Posterior, prior, data...)
	if err != nil {
		return nil, nil, err
	}
	r, err := earlier.Sample(ctx, s.Seed)
	if err != nil {
		return nil, nil, err
	}
	return earlier.Prior(r), append(check.Carried(EarlierAnalysis, s.Earlier.Findings), earlier.Findings(r, s.Earlier.Draws.Draws)...), nil
}

// own returns those of a study's parameters on which the system depends, under its names for them.
func (s System) own(parameters []Parameter) (own []Parameter) {
	for _, name := range s.Runs.Space.Names() {
		if j := slices.Index(names(parameters), cmp.Or(s.Rename[name], name)); j >= 0 {
			own = append(own, parameters[j])
			own[len(own)-1].Name = name
		}
	}
	return own
}

// train returns the validated emulator of the measured observables.
func (s System) train(ctx context.Context) (*emulator.Model, error) {
	runs, err := s.Runs.For(s.Data.Requests())
	if err != nil {
		return nil, s.Data.rows().Locate(err)
	}
	runs.Points = s.Data.CurvePoints()
	model, err := emulator.FitRelated(ctx, runs, s.Related, s.emulatorOptions(), s.Data.Transformable(runs.Observables))
	if err != nil {
		return nil, err
	}
	v, err := model.Validate(runs, s.Validation)
	return model.WithValidation(v), err
}

// SamplerSeed returns the seed that a study or a workflow of the given seed passes to [Posterior.Calibrate].
func SamplerSeed(seed uint64) uint64 { return rng.Seed(seed, "calibrate") }

// Review is all that is concluded from the draws.
type Review struct {
	Parameters []Summary
	// Fits has one entry for each term.
	Fits       []Fit
	Quantities []Quantity
	Curves     []Curve
	Findings   []Finding
}

// Review summarises and checks a result of [Posterior.Calibrate], given the seed of the
// study. The verdict also needs the findings of [Posterior.Dependence], and of each [EmulatorSummary].
// Derived quantities that use outputs need the predictors.
func (p *Posterior) Review(r *sampler.Result, derived map[string]Derived, seed uint64, predictors ...Predictor) (*Review, error) {
	a, err := p.assessDraws(r, rng.Seed(seed, "checks"))
	if err != nil {
		return nil, err
	}
	review := &Review{Parameters: p.Summarise(r), Fits: a.Fits, Findings: a.Findings}
	return review, p.derive(review, derived, r, rng.Seed(seed, "derived"), predictors)
}

// predictors returns those of the study's systems, given their emulators. Without any, they only list their outputs.
func (s Study) predictors(ctx context.Context, emulators []*emulator.Model) []Predictor {
	return lists.Generate(len(s.Systems), func(i int) Predictor {
		system, trained := s.Systems[i], map[string]*emulator.Model{}
		p := Predictor{System: system.Data.system, Term: i, Rename: system.Rename, Parameters: system.own(s.Parameters)}
		x := emulator.Extension{Runs: func() (emulator.Runs, error) { return system.Runs, nil }}
		x.Train = func(runs emulator.Runs) (_ *emulator.Model, err error) {
			key := strings.Join(runs.Observables, "\x00")
			if trained[key] == nil {
				trained[key], err = emulator.FitRelated(ctx, runs, system.Related, system.emulatorOptions(), nil)
			}
			return trained[key], err
		}
		if emulators != nil {
			x.Model = emulators[i]
		}
		return p.Extended(x)
	})
}

// emulatorOptions returns the options under which a system's emulators are trained.
func (s System) emulatorOptions() emulator.Options {
	s.Emulator.OneRun = s.Data.of == OfOneRun
	return s.Emulator
}
