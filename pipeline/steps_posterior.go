package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/results"
)

// source builds posteriors for a running step.
func (p *plan) source(out *cache.Output) posterior.Source {
	c := p.options.Campaign()
	c.Log = out.Log
	return posterior.Source{Folder: p.results, Campaign: c}
}

// measured returns the systems whose data are calibrated to.
func (p *plan) measured() []*system {
	measured := p.workflow.MeasuredSystems()
	return slices.DeleteFunc(slices.Clone(p.systems), func(s *system) bool { return !slices.Contains(measured, s.System) })
}

// keyModel adds the settings that the posterior is built from.
func (p *plan) keyModel(k *cache.Key) {
	p.keyPrior(k)
	for _, s := range p.measured() {
		own := k.Of(s.Name)
		own.Setting("rename", s.Rename)
		if s.Data != nil {
			own.Setting("the error model", s.Data.ErrorModel)
		}
		if s.Emulator.None {
			keySimulator(own, s)
			own.Setting("without", slices.DeleteFunc(slices.Clone(s.Without), p.workflow.Unmeasured))
		}
	}
}

// onPosterior returns a step that works on the posterior, and depends on one more setting.
func (p *plan) onPosterior(name string, version int, setting string, value any, work func(context.Context, *cache.Output, *calibrate.Posterior) error) cache.Step {
	step := cache.Step{
		Name: name, Version: version, Needs: []string{results.PriorFile.Name},
		Key: func(k *cache.Key) {
			p.keyModel(k)
			k.Setting(setting, value)
		},
		Run: func(ctx context.Context, out *cache.Output) error {
			return p.source(out).With(ctx, func(posterior *calibrate.Posterior) error { return work(ctx, out, posterior) })
		},
	}
	for _, s := range p.measured() {
		step.Needs = append(step.Needs, results.TrainingFiles.Of(s.Name).Interpolation.Name)
		step.Needs = append(step.Needs, results.EmulatorFile.Of(s.Name).Name, results.DataFile.Of(s.Name).Name, results.CovarianceFile.Of(s.Name).Name)
	}
	return step
}

func (p *plan) calibrate() cache.Step {
	w := p.workflow
	return p.onPosterior("calibrate", 4, "sampler", w.Sampler, func(ctx context.Context, out *cache.Output, posterior *calibrate.Posterior) error {
		checkpoint := cache.Checkpoint{Path: p.folder.Path(results.SamplerCheckpoint), Key: out.Key}
		hooks := sampler.Hooks{Save: checkpoint.Save, Resume: checkpoint.Load(), Progress: func(p sampler.Progress) {
			done, note := 0, p.Phase
			if p.Rhat > 0 {
				done, note = min(int(p.ESS), p.TargetESS), fmt.Sprintf("effective samples, R-hat %.3f", p.Rhat)
			}
			out.Progress(done, p.TargetESS, note)
		}}
		if hooks.Resume != nil {
			out.Log.Info("resuming from a checkpoint")
		}
		result, err := posterior.Calibrate(ctx, w.Sampler, calibrate.SamplerSeed(w.Seed), hooks)
		if err == nil {
			cache.Put(out, results.PosteriorFile, &results.Draws{Names: posterior.Names(), Result: result})
		}
		return err
	})
}

// dependence measures how much the posterior depends on the emulators. It comes before
// the review, so that a run which is interrupted here has no verdict.
func (p *plan) dependence() cache.Step {
	step := p.onPosterior("calibrate/dependence", 3, "sampler", p.workflow.Sampler, func(ctx context.Context, out *cache.Output, posterior *calibrate.Posterior) error {
		draws, err := p.results.Draws()
		if err != nil {
			return err
		}
		d, err := posterior.Dependence(ctx, draws.Result, p.workflow.Seed)
		if d != nil {
			cache.Put(out, results.DependenceFile, d)
		}
		return err
	})
	step.Needs = append(step.Needs, results.PosteriorFile.Name)
	return step
}

// review summarises and checks the posterior. It is a step of its own so that
// editing a derived quantity does not sample again.
func (p *plan) review() cache.Step {
	derived := maps.Clone(p.workflow.Derived)
	for name, d := range derived {
		d.Label = ""
		derived[name] = d
	}
	step := p.onPosterior("calibrate/checks", 2, "derived", derived, func(ctx context.Context, out *cache.Output, posterior *calibrate.Posterior) error {
		draws, err := p.results.Draws()
		if err != nil {
			return err
		}
		review, err := posterior.Review(draws.Result, derived, p.workflow.Seed, p.source(out).Predictors(ctx)...)
		if err != nil {
			return err
		}
		for i, s := range p.measured() {
			cache.Put(out, results.PredictiveFile.Of(s.Name), review.Fits[i].Observables)
			cache.Put(out, results.PredictiveQuantilesFile.Of(s.Name), lists.Map(review.Fits[i].Observables, func(o calibrate.ObservableFit) results.QuantileRow {
				return results.NewQuantileRow(o.Prior, o.Posterior)
			}))
			review.Fits[i].Observables = nil
		}
		if len(review.Quantities) > 0 {
			m := results.Matrix{Values: mat.NewDense(len(draws.LogPrior), len(review.Quantities), nil)}
			for j, q := range review.Quantities {
				m.Names = append(m.Names, q.Name)
				m.Values.SetCol(j, q.Draws)
			}
			cache.Put(out, results.DerivedFile, results.DerivedDraws{Matrix: m, Chains: draws.Chains})
		}
		if len(review.Curves) > 0 {
			points := results.CurvePoints(review.Curves)
			cache.Put(out, results.CurvesFile, points)
			cache.Put(out, results.CurveQuantilesFile, lists.Map(points, func(c results.CurvePoint) results.QuantileRow { return results.NewQuantileRow(c.Prior, c.Posterior) }))
		}
		cache.Put(out, results.ChecksFile, &results.Checks{
			Parameters: review.Parameters, Sampler: draws.Result, Fits: review.Fits,
			Ranges:  lists.Map(posterior.Parameters(), func(p calibrate.Parameter) []float64 { return p.Range }),
			Derived: review.Quantities, Curves: review.Curves, Findings: review.Findings,
		})
		return nil
	})
	step.Needs = append(step.Needs, results.PosteriorFile.Name)
	if outputs, _ := calibrate.OutputsUsed(derived, p.workflow.Calibrated()); outputs != nil { // or parameters that are not sampled
		return p.predicting(step)
	}
	return step
}
