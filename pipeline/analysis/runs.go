package analysis

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/calibrate/confirm"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// place has choose pick n points from a system's finished calibration, which must be up to date.
func place(ctx context.Context, f *results.Folder, s *workflow.System, n int, o pipeline.Options, choose func(adaptive.Analysis) error) error {
	if n < 1 || n > adaptive.MaxWave {
		return fault.At("-n", 0, "must be from 1 to %d", adaptive.MaxWave)
	}
	if s.Data == nil {
		return s.Locate(fault.Setting("data", "runs are placed where the data need them, and this system has none"))
	}
	model, errModel := f.Emulator(s)
	runs, errRuns := f.Design(s)
	draws, err := f.Draws()
	if err = cmp.Or(requireCurrent(f), errModel, errRuns, err); err != nil {
		return err
	}
	return WithPosterior(ctx, f, o, func(p *calibrate.Posterior) error {
		return choose(adaptive.Analysis{Posterior: p, Draws: draws.Draws, Model: model, Runs: runs, Term: slices.Index(f.Workflow.MeasuredSystems(), s)})
	})
}

// Proposal is where one simulator should run next, in the columns of the system's Space.
type Proposal struct {
	// Simulator is [workflow.MainName], or the name of a related one.
	Simulator string
	// Points is nil if it should not run.
	Points *mat.Dense
}

// Propose spends the cost of n main runs where that would help the posterior most. It returns a
// proposal for the main simulator, and then one for each related simulator whose cost is known.
func Propose(ctx context.Context, f *results.Folder, s *workflow.System, n int, o pipeline.Options) (proposals []Proposal, err error) {
	err = place(ctx, f, s, n, o, func(a adaptive.Analysis) error {
		relatives, err := f.Relatives(s)
		if err != nil {
			return err
		}
		if a.Related, err = simulation.Priced(ctx, s, f.Dir(), relatives); err != nil {
			return err
		}
		points, err := adaptive.Allocate(ctx, a, n, rng.Seed(f.Workflow.Seed, "propose", a.Runs.RawMatrix().Rows))
		if err != nil {
			return err
		}
		proposals = []Proposal{{workflow.MainName, points[0]}}
		for i, relative := range a.Related {
			if relative.Cost > 0 {
				proposals = append(proposals, Proposal{relatives[i].Name, points[1+i]})
			}
		}
		return nil
	})
	return proposals, err
}

// Confirm runs the simulator at n draws from the posterior, and compares it with
// the emulator. The runs are kept like any others, and train nothing.
func Confirm(ctx context.Context, f *results.Folder, s *workflow.System, n int, o pipeline.Options) (_ *confirm.Result, err error) {
	if s.Simulator == nil {
		return nil, fault.At(f.Dir(), 0, "the workflow has no simulator to run").
			WithFix("Run yours at some rows of `emucal export`, and give those runs as `validation:`.")
	}
	unlock, err := store.Lock(f.Dir())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	var points *mat.Dense
	if err := place(ctx, f, s, n, o, func(a adaptive.Analysis) error { points = a.Typical(n); return nil }); err != nil {
		return nil, err
	}
	model, errModel := f.Emulator(s)
	data, errData := f.Data(s)
	if err = cmp.Or(errModel, errData); err != nil {
		return nil, err
	}
	made, err := runAt(ctx, f, s, points, model.Basis().Observables, o)
	if err != nil {
		return nil, err
	}
	runs, err := made.Select(s.Space(), model.Basis().Observables)
	if err != nil {
		return nil, err
	}
	return confirm.Compare(model.HeldOut(runs), data, n)
}

// runAt makes a campaign of its own, which leaves the design's plan alone. Runs at an earlier posterior are no loss.
func runAt(ctx context.Context, f *results.Folder, s *workflow.System, points *mat.Dense, emulated []string, o pipeline.Options) (results.Runs, error) {
	simulator, err := posterior.Source{Folder: f, Campaign: o.Campaign()}.Simulator(s)
	if err != nil {
		return results.Runs{}, err
	}
	progress, end := o.Track("confirm")
	defer end()
	c, d := simulator.Campaign, simulation.Designs{Training: simulator.Complete(s.Space().Names(), points)}
	c.Name, c.Rerun, c.Progress = s.Qualify("confirm"), true, func(done, total int) { progress(done, total, "") }
	if c.AtNeeded = true; !slices.Equal(slices.Sorted(slices.Values(emulated)), slices.Sorted(slices.Values(c.Setup.Needed))) {
		c.Setup.Needed = emulated // so that curves come on the emulator's grid
	}
	made, err := c.Run(ctx, d.Training, simulator.Seeds("confirm_run", points.RawMatrix().Rows))
	if err != nil {
		return results.Runs{}, s.Locate(err)
	}
	return simulator.Split(d, made).Training, nil
}
