package pipeline

import (
	"cmp"
	"context"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/results"
)

// The steps screen, reduce and train are the parts of [emulator.Fit].

func keyEmulator(k *cache.Key, s *system) {
	k.Setting("emulator", s.Emulator.Options)
	k.Setting("the parameters' ranges", s.Space())
	keyObservables(k, s)
}

// trainingRuns reads the runs from which the emulator is made, failed ones included.
func (p *plan) trainingRuns(s *system) (emulator.Runs, error) {
	measured, err := p.results.Measured(s.System)
	if err != nil {
		return emulator.Runs{}, err
	}
	runs, err := p.results.Runs(s.System, results.TrainingFiles, measured)
	if err == nil && s.Data == nil {
		runs = runs.WithoutRare()
	}
	return runs, err
}

// onRuns returns a step that works on the training runs, and on the other artifacts that it needs.
func (p *plan) onRuns(s *system, name string, version int, work func(context.Context, *cache.Output, emulator.Runs) error, needs ...string) cache.Step {
	return cache.Step{
		Name: s.Qualify(name), Version: version,
		Needs: append(results.TrainingFiles.Of(s.Name).Names(), needs...),
		Key:   func(k *cache.Key) { keyEmulator(k, s) },
		Run: func(ctx context.Context, out *cache.Output) error {
			runs, err := p.trainingRuns(s)
			if err != nil {
				return err
			}
			return s.Locate(work(ctx, out, runs))
		},
	}
}

// screen records what the runs alone call for, so that an edit of the data
// reaches the emulator only if it changes one of the chosen transforms.
func (p *plan) screen(s *system) cache.Step {
	return p.onRuns(s, "reduce/transforms", 3, func(ctx context.Context, out *cache.Output, runs emulator.Runs) error {
		screening, err := emulator.Screen(ctx, runs, s.Emulator.Options)
		if err == nil {
			cache.Put(out, results.ScreeningFile.Of(s.Name), results.Screening{Observables: runs.Observables, Screening: screening})
		}
		return err
	})
}

// vetoed returns the screening without the transforms that the data rule out.
func (p *plan) vetoed(s *system) (emulator.Screening, error) {
	screening, errScreening := results.Read(p.results, results.ScreeningFile.Of(s.Name))
	transformable, err := p.transformable(s, screening.Observables)
	return screening.Veto(transformable), cmp.Or(errScreening, err)
}

// transformable says which of the observables the data allow to be transformed. It is nil, for all, without data.
func (p *plan) transformable(s *system, observables []string) ([]bool, error) {
	data, err := results.Optional(p.results, results.DataFile.Of(s.Name))
	if err != nil || s.Data == nil {
		return nil, err
	}
	return data.Requests().Transformable(data.Transformable, observables), nil
}

func (p *plan) reduce(s *system) cache.Step {
	step := p.onRuns(s, "reduce", 2, func(ctx context.Context, out *cache.Output, runs emulator.Runs) error {
		screening, err := p.vetoed(s)
		if err != nil {
			return err
		}
		reduction, err := screening.Reduce(ctx, runs, s.Emulator.Options)
		if err == nil {
			cache.Put(out, results.ReductionFile.Of(s.Name), reduction)
		}
		return err
	})
	step.Key = func(k *cache.Key) {
		keyEmulator(k, s)
		k.Derived("the choice of transforms", func() (string, error) {
			screening, err := p.vetoed(s)
			return store.Hash(store.Marshal(screening)), err
		})
	}
	return step
}

func (p *plan) train(s *system) cache.Step {
	file := results.ReductionFile.Of(s.Name)
	step := p.onRuns(s, "train", 3, func(ctx context.Context, out *cache.Output, runs emulator.Runs) error {
		reduction, errReduction := results.Read(p.results, file)
		points, err := p.curvePoints(s)
		if err = cmp.Or(errReduction, err); err != nil {
			return err
		}
		runs.Points = points
		model, err := emulator.Train(ctx, runs, reduction, s.Emulator.Options, func(done, total int) { out.Progress(done, total, "") })
		if err == nil {
			model, err = p.learn(ctx, s, model, runs)
		}
		if err == nil {
			cache.Put(out, results.EmulatorFile.Of(s.Name), model)
		}
		return err
	}, append(results.RelatedFiles(s.System), file.Name)...)
	step.Key = func(k *cache.Key) {
		keyEmulator(k, s)
		p.keyRelated(k, s)
		k.Derived("the data's groups and x", func() (string, error) {
			points, err := p.curvePoints(s)
			return store.Hash(store.Marshal(points)), err
		})
	}
	return step
}

// curvePoints returns the curves on which the data put plainly named observables.
func (p *plan) curvePoints(s *system) (map[string]string, error) {
	data, err := results.Optional(p.results, results.DataFile.Of(s.Name))
	if err != nil || s.Data == nil {
		return nil, err
	}
	return emulator.CurvePoints(data.Observables, data.Groups, data.X), nil
}

func (p *plan) validate(s *system) cache.Step {
	return p.onRuns(s, "validate", 2, func(_ context.Context, out *cache.Output, runs emulator.Runs) error {
		model, errModel := p.results.Emulator(s.System)
		heldOut, err := p.results.HeldOut(s.System, runs.Observables)
		if err = cmp.Or(errModel, err); err != nil {
			return err
		}
		v, err := model.Validate(runs, heldOut)
		if err == nil {
			cache.Put(out, results.ValidationFile.Of(s.Name), v)
			cache.Put(out, results.ScoresFile.Of(s.Name), new(calibrate.NewEmulatorSummary(model.Info(), v)))
		}
		return err
	}, append(results.HeldOutFiles.Of(s.Name).Names(), results.EmulatorFile.Of(s.Name).Name)...)
}
