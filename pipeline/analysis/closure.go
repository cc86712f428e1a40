package analysis

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/closure"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/version"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Closure calibrates on up to the given number of each system's held-out runs, and
// on as many draws from the prior. The result joins the verdict and the report,
// unless the emulator's error is left out on purpose. An interrupted test goes on from its last trials.
func Closure(ctx context.Context, f *results.Folder, trials int, withoutEmulatorError bool, o pipeline.Options) (*closure.Result, error) {
	w := f.Workflow
	emulated := slices.DeleteFunc(slices.Clone(w.MeasuredSystems()), func(s *workflow.System) bool { return s.Emulator.None })
	if withoutEmulatorError && len(emulated) == 0 {
		return nil, fault.At(f.Dir(), 0, "there is no emulator whose error could be left out")
	}
	t := &closureTest{options: o, closure: closure.Options{Sampler: w.Sampler, WithoutEmulatorError: withoutEmulatorError, Seed: w.Seed}}
	t.resume(cache.Checkpoint{
		Path: filepath.Join(f.Dir(), results.ClosureCheckpoint),
		Key:  cache.Digest([]any{version.String(), f.Basis(), w.Sampler, trials, withoutEmulatorError}),
	})
	var notes []calibrate.Finding
	err := WithPosterior(ctx, f, o, func(p *calibrate.Posterior) error {
		for _, s := range emulated {
			problem, err := heldOut(f, s, trials)
			if problem != nil {
				err = t.run(ctx, strings.TrimSuffix("held-out runs of "+s.Name, " of "), problem)
			} else {
				notes = append(notes, check.NoHeldOutRuns(s.Name))
			}
			if err != nil {
				return err
			}
		}
		return t.run(ctx, "draws from the prior", &closure.Problem{Posterior: p, Truths: p.Sample(trials, rng.Seed(w.Seed, "closure"))})
	})
	if err != nil {
		t.save()
		return nil, err
	}
	result := closure.Judge(t.suites...)
	if result.Findings = append(result.Findings, notes...); !withoutEmulatorError {
		keep(ctx, f, o, results.ClosureFile, result, "closure-")
	}
	t.checkpoint.Remove()
	return result, nil
}

// heldOut returns nil for a system without held-out runs.
func heldOut(f *results.Folder, s *workflow.System, most int) (*closure.Problem, error) {
	model, err := f.Emulator(s)
	if err != nil {
		return nil, err
	}
	runs, errRuns := f.HeldOut(s, model.Basis().Observables)
	term, err := f.Term(s)
	if err = cmp.Or(errRuns, err); runs == nil || err != nil {
		return nil, err
	}
	var constraints []string
	if len(s.Rename) == 0 && len(s.Parameters) == len(f.Workflow.Parameters.List) { // else they may name other parameters
		constraints = f.Workflow.Constraints
	}
	return closure.HeldOut(model, term, s.Parameters, constraints, *runs, most, f.Workflow.Seed)
}

// closureTest runs suites of trials, and saves the finished ones now and then.
type closureTest struct {
	options pipeline.Options
	closure closure.Options
	suites  []closure.Suite

	checkpoint cache.Checkpoint
	finished   map[string][]closure.Trial // by suite
	saved      time.Time
}

func (t *closureTest) resume(checkpoint cache.Checkpoint) {
	t.checkpoint, t.finished, t.saved = checkpoint, map[string][]closure.Trial{}, time.Now()
	if store.Unmarshal(checkpoint.Load(), &t.finished) == nil {
		t.options.Logger().Info("resuming from the trials that had finished")
	}
}

func (t *closureTest) save() {
	if t.saved = time.Now(); len(t.finished) > 0 {
		_ = t.checkpoint.Save(store.Marshal(t.finished)) // a folder that is read-only can still be tested
	}
}

func (t *closureTest) run(ctx context.Context, name string, p *closure.Problem) error {
	progress, end := t.options.Track("closure")
	defer end()
	o := t.closure
	o.Seed, o.Resume = rng.Seed(o.Seed, "closure on "+name), slices.Clone(t.finished[name])
	o.Progress = func(done, total int) { progress(done, total, name) }
	o.Finished = func(trial closure.Trial) error {
		if t.finished[name] = append(t.finished[name], trial); time.Since(t.saved) > time.Second {
			t.save()
		}
		return nil
	}
	trials, err := closure.Run(ctx, p.Posterior, p.Truths, p.Outcomes, o)
	if err == nil {
		trials.Name, t.suites = name, append(t.suites, closure.Suite{Trials: trials, Uneven: p.Uneven})
	}
	return err
}
