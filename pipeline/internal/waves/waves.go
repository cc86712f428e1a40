// Package waves grows adaptive designs, wave after wave.
package waves

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// The default limits of design.stop. Sampling noise alone shifts a posterior by about 0.1.
const stopShare, stopShift = 0.1, 0.2

// Design is one system's design, as far as it has been planned.
type Design struct {
	*simulation.Simulator
	Points  simulation.Designs
	History results.Waves

	identity  string // under which the simulator's runs are kept
	stopped   bool
	relatives []*Design // those to which its waves add too
}

// Start returns a design before its adaptive waves.
func Start(s *simulation.Simulator, identity string, initial simulation.Designs) *Design {
	return &Design{Simulator: s, Points: initial, History: results.Waves{Runs: initial.Training.RawMatrix().Rows}, identity: identity}
}

// Unplaced lists the sizes of the waves that may still come.
func (d *Design) Unplaced() workflow.Waves {
	if d.stopped {
		return nil
	}
	return d.Design.Adaptive[len(d.History.PlacedBy):]
}

// Grow adds all their waves to the designs: each as it was recorded, or else
// placed by the posterior of all the runs before it. The last wave is left to be run.
func Grow(ctx context.Context, from posterior.Source, designs []*Design, log *zap.Logger) error {
	Join(designs)
	for {
		growing := slices.DeleteFunc(slices.Clone(designs), func(d *Design) bool { return len(d.Unplaced()) == 0 })
		if len(growing) == 0 {
			return nil
		}
		next, unrecorded := map[*Design]*record{}, []*Design(nil)
		for _, d := range growing {
			wave, err := d.recorded(log)
			if err != nil {
				return err
			}
			if next[d] = wave; wave == nil {
				unrecorded = append(unrecorded, d)
			}
		}
		if unrecorded != nil {
			err := calibrateSoFar(ctx, from, designs, func(fit *interim) (err error) {
				for _, d := range unrecorded {
					if next[d], err = d.place(ctx, fit, log); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		for _, d := range growing {
			if d.stopped = next[d] == nil; !d.stopped {
				d.add(next[d])
			}
		}
	}
}

// interim is a calibration between two waves. It is kept in memory only.
type interim struct {
	emulators map[*workflow.System]*emulator.Model
	relatives map[*workflow.System][]emulator.Relative
	posterior *calibrate.Posterior
	draws     *mat.Dense
	review    *calibrate.Review
}

// calibrateSoFar makes the runs that are planned, and calls use with a calibration on them.
func calibrateSoFar(ctx context.Context, from posterior.Source, designs []*Design, use func(*interim) error) error {
	fit := &interim{emulators: map[*workflow.System]*emulator.Model{}, relatives: map[*workflow.System][]emulator.Relative{}}
	made := func(s *workflow.System) (results.Runs, error) { return runsSoFar(ctx, from.Folder, s, designs) }
	from.Emulated = func(s *workflow.System) (*calibrate.Term, error) {
		data, err := from.Data(s)
		if err != nil {
			return nil, err
		}
		if fit.relatives[s], err = results.RelativesOf(s, made); err != nil {
			return nil, err
		}
		own, err := made(s)
		if err != nil {
			return nil, err
		}
		runs, err := own.Select(s.Space(), data.Requests().DistinctOutputs())
		if err != nil {
			return nil, err
		}
		runs.Points = data.CurvePoints()
		model, err := emulator.FitRelated(ctx, runs, fit.relatives[s], s.Emulator.Options, data.Transformable(runs.Observables))
		if err != nil {
			return nil, err
		}
		if fit.emulators[s], err = results.Regridded(model, own.Interpolation); err != nil {
			return nil, err
		}
		return calibrate.Emulated(fit.emulators[s], data)
	}
	return from.With(ctx, func(p *calibrate.Posterior) error {
		seed := rng.Seed(from.Workflow.Seed, "between waves")
		result, err := p.Calibrate(ctx, sampler.Options{}, seed, sampler.Hooks{})
		if err != nil {
			return err
		}
		if fit.review, err = p.Review(result, nil, seed); err != nil {
			return err
		}
		fit.posterior, fit.draws = p, result.Draws
		return use(fit)
	})
}

func runsSoFar(ctx context.Context, f *results.Folder, s *workflow.System, designs []*Design) (results.Runs, error) {
	i := slices.IndexFunc(designs, func(d *Design) bool { return d.System == s })
	if i < 0 {
		return f.Stored(s, results.TrainingFiles)
	}
	// Finished runs are only recalled, so that the campaign's plan keeps the later waves that an edit may leave unused.
	d := designs[i]
	points, seeds := d.Planned(d.Points)
	made, _, err := d.Campaign.Recall(ctx, points, seeds)
	var outcome simulation.Outcome
	if made != nil {
		outcome = d.Split(d.Points, made)
	} else if err == nil {
		outcome, err = d.Simulate(ctx)
	}
	return outcome.Training, err
}

// Simulate makes the runs that are planned and missing, and returns them all.
func (d *Design) Simulate(ctx context.Context) (simulation.Outcome, error) {
	outcome, err := d.Run(ctx, d.Points)
	d.Campaign.RetryFailed = false // once is what was asked for
	if err == nil && outcome.Identity != d.identity {
		err = errors.New("the simulator was edited after this run began; the finished runs are kept\n  Undo the edit, or run again")
	}
	return outcome, err
}

// place chooses and records the next wave, or returns nil if design.stop says that none is needed.
func (d *Design) place(ctx context.Context, fit *interim, log *zap.Logger) (*record, error) {
	wave, term := len(d.History.PlacedBy), slices.Index(d.Workflow().MeasuredSystems(), d.System)
	state := d.History.State(fit.review.Fits[term], fit.review.Parameters)
	now := fmt.Sprintf("after %d runs the emulator makes up %.0f%% of the variance", state.Runs, 100*state.EmulatorShare)
	if limit := d.Design.Stop; limit != nil && state.Shift != nil &&
		state.EmulatorShare <= cmp.Or(limit.Share, stopShare) && *state.Shift <= cmp.Or(limit.Shift, stopShift) {
		log.Info(now + ", and the posterior has stopped moving: no further wave")
		return nil, nil
	}
	log.Info(fmt.Sprintf("%s: placing wave %d of %d", now, wave+1, len(d.Design.Adaptive)))
	varied := d.Space().Names()
	runs, err := results.Matrix{Names: d.Names(), Values: d.Points.Training}.Columns(varied)
	if err != nil {
		return nil, err
	}
	related, err := simulation.Priced(ctx, d.System, filepath.Dir(d.Campaign.Dir), fit.relatives[d.System])
	if err != nil {
		return nil, err
	}
	for i, relative := range d.Relatives {
		if !relative.Designed() {
			related[i].Cost = 0 // it cannot be run from here
		}
	}
	analysis := adaptive.Analysis{Posterior: fit.posterior, Draws: fit.draws, Model: fit.emulators[d.System], Term: term, Runs: runs, Related: related}
	points, err := adaptive.Allocate(ctx, analysis, d.Unplaced()[0], rng.Seed(d.Workflow().Seed, "wave", wave))
	if err != nil {
		return nil, err
	}
	var own results.Matrix
	if points[0] != nil {
		own = results.Matrix{Names: d.Names(), Values: d.Complete(varied, points[0])}
	}
	r, err := d.newRecord(state, own)
	for i := 0; err == nil && i < len(d.Relatives); i++ {
		relative := d.Relatives[i]
		err = r.relate(relative, results.Matrix{Names: varied, Values: points[1+i]}, lists.Map(relative.Space().Names(), relative.InMain))
	}
	if err != nil {
		return nil, err
	}
	return r, r.save()
}
