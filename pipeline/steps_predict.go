package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/inputs"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/results"
)

// importOthers keeps the outputs that tables of runs have besides the measured ones, for
// predictions. Nothing else needs them, so it does not fail where they cannot be read.
func (p *plan) importOthers(s *system, set inputs.RunTables) cache.Step {
	step := p.importOutputs(s, set)
	step.Name, step.Version = s.Qualify(results.OtherOutputsStep), 1
	step.Run = func(_ context.Context, out *cache.Output) error {
		measured, err := results.Read(p.results, set.Stored.Outputs)
		if err != nil {
			return err
		}
		others, err := s.files.OtherOutputs(set, measured.Names)
		if err != nil {
			out.Log.Warn("the outputs without data cannot be predicted: " + firstLine(err))
			return nil
		}
		putOutputs(out, results.OtherFiles.Of(s.Name), others)
		return nil
	}
	return step
}

// predicting adds to a step on the posterior all else that predictions depend on.
func (p *plan) predicting(step cache.Step) cache.Step {
	key := step.Key
	step.Key = func(k *cache.Key) {
		key(k)
		k.Setting("the parameters", p.workflow.Parameters.Unlabelled())
		for _, s := range p.systems {
			own := k.Of(s.Name)
			own.Setting("rename", s.Rename)
			if own.Setting("without", s.Without); s.Emulator.None {
				keySimulator(own, s)
			}
		}
	}
	for _, s := range p.systems {
		step.Needs = slices.Concat(step.Needs, results.TrainingFiles.Of(s.Name).Names(), results.OtherFiles.Of(s.Name).Names(),
			results.RelatedFiles(s.System), []string{results.EmulatorFile.Of(s.Name).Name})
	}
	return step
}

// predict is the last step before the report, so that its rows change nothing else.
func (p *plan) predict() cache.Step {
	step := p.onPosterior("report/predict", 1, "predict", p.workflow.PredictedFiles(), func(ctx context.Context, out *cache.Output, posterior *calibrate.Posterior) error {
		rows, err := inputs.Predicted(p.workflow)
		if err != nil {
			return err
		}
		prediction, err := p.source(out).Predict(ctx, posterior, rows)
		if err == nil {
			cache.Put(out, results.PredictionsFile, results.NewPredictions(rows, prediction, prediction.True))
		}
		return err
	})
	key := step.Key
	step.Needs, step.Key = append(step.Needs, results.PosteriorFile.Name), func(k *cache.Key) {
		key(k)
		k.Source("the rows to predict", func() (string, error) { return p.systems[0].files.Digest("predict", p.workflow.PredictedFiles()...) })
		k.Setting("the systems to predict", lists.Map(p.systems, func(s *system) int { return len(s.Predict) }))
	}
	return p.predicting(step)
}

// checkPredictions looks for the outputs of `predict:` and `derived:` among those that can be known before any run.
func (p *plan) checkPredictions(ctx context.Context) error {
	w := p.workflow
	used, errDerived := calibrate.OutputsUsed(w.Derived, w.Parameters.List)
	rows, err := inputs.Predicted(w)
	if err = cmp.Or(errDerived, err); err != nil || used == nil && rows.Observables == nil {
		return err
	}
	predictors, unknown := lists.Map(w.AllSystems(), posterior.Declared), false
	for i, s := range p.systems {
		outputs, complete, err := p.knownOutputs(ctx, s)
		if err != nil {
			return s.Locate(err)
		}
		unknown = unknown || !complete
		own, _ := rows.Of(s.Name, s.Parameters)
		if _, err := curve.Lookup(own.Observables, outputs); err != nil && complete {
			if missing, _ := errors.AsType[*curve.LookupError](err); !s.Emulator.None || s.Simulator.Formula[curve.Group(own.Observables[missing.Index])] == "" {
				return own.Locate(err)
			}
		}
		// Backticks or a reduction show that a name is meant for an output, and is no slip in a parameter's.
		for _, o := range used {
			name, _ := strings.CutPrefix(o.Name, s.Prefix())
			if !complete && o.Reduction != "" {
				outputs = append(outputs, curve.Name(name, 0), curve.Name(name, 1))
			} else if !complete && o.Quoted {
				outputs = append(outputs, name)
			}
		}
		if predictors[i].Outputs = func() ([]string, error) { return outputs, nil }; s.Emulator.None || !complete {
			predictors[i].Direct = func([]string, func(calibrate.Model) error) error { return nil }
		}
	}
	err = calibrate.CheckDerived(w.Derived, w.Parameters.List, predictors...)
	if in, ok := errors.AsType[*fault.Input](err); ok && unknown && in.Fix == "" {
		in.Fix = "If it is an output that only a run of the simulator shows, put it between backticks."
	}
	return err
}

// knownOutputs lists a system's outputs as far as they are known without a run, and says whether those are all.
func (p *plan) knownOutputs(ctx context.Context, s *system) (outputs []string, complete bool, err error) {
	if s.Borrows() {
		lender, err := p.links.open(s.EmulatorLink())
		if err != nil {
			return nil, false, err
		}
		runs, _, err := lender.AllOutputs(s.Lender())
		return runs.Observables, true, err
	}
	for _, set := range s.files.RunTables() {
		if set.Tables == s.Runs {
			runs, err := s.files.Runs(set)
			if err != nil || s.Data == nil {
				return runs.Outputs.Names, true, err
			}
			others, err := s.files.OtherOutputs(set, runs.Outputs.Names)
			return slices.Concat(runs.Outputs.Names, others.Outputs.Names), true, err
		}
	}
	if outputs, err = s.files.Measured(); err != nil || s.Simulator == nil {
		return outputs, false, err
	}
	simulator, err := p.simulator(s, nil)
	if err != nil {
		return nil, false, err
	}
	if s.Simulator.Formula != nil {
		outputs, err = simulator.Declared(ctx)
		return outputs, true, err
	}
	if stored, err := store.Load(p.folder, results.TrainingFiles.Of(s.Name).Outputs); err == nil {
		return append(stored.Names, outputs...), false, nil
	}
	declared, err := simulator.Declared(ctx)
	return append(declared, outputs...), false, err
}
