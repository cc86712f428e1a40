package pipeline

import (
	"context"
	"errors"
	"os"

	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/campaign"
)

// Inspection is what [Inspect] found out about one system.
type Inspection struct {
	System *System
	// Needed lists the observables of its data, if it has any.
	Needed []string
	// Trial is nil if no run was tried. It counts the runs of every adaptive wave.
	Trial *campaign.Trial
}

// Inspect reads every input of a workflow and reports the first mistake, as [Run]
// does. If asked to try, it also makes one run of each simulator. That run is
// at the design's next point, and counts towards the campaign.
func Inspect(ctx context.Context, w *workflow.Workflow, o Options, try bool) (found []Inspection, err error) {
	defer func() { err = w.Locate(err) }()
	r := newRun(w, &store.Folder{Dir: o.ResultsDir(w)}, o)
	r.options.Until = Stages[len(Stages)-1]
	for _, s := range r.Systems {
		if s.Data == nil {
			r.options.Until = "validate"
		}
	}
	if err := r.preflight(ctx); err != nil {
		return nil, err
	}
	for _, s := range r.Systems {
		inspection := Inspection{System: s}
		if inspection.Needed, err = s.observables(); err != nil {
			return nil, err
		}
		if try && s.Simulator != nil {
			if inspection.Trial, err = r.try(ctx, s); err != nil {
				return nil, s.Locate(err)
			}
		}
		found = append(found, inspection)
	}
	return found, nil
}

func (r *run) try(ctx context.Context, s *System) (_ *campaign.Trial, err error) {
	c, err := r.campaign(s)
	if err != nil {
		return nil, err
	}
	if s.Emulator.None { // whose runs are not kept
		if c.Dir, err = os.MkdirTemp("", "emucal-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(c.Dir)
		c.Executor = simulator.Executor{}
		trial, err := c.Try(ctx, rowsOf(s.probes(), 0, 1), s.seeds("", 1))
		return &trial, err
	}
	unlock, err := store.Lock(r.folder.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	designs, err := s.drawDesigns(ctx)
	if err != nil {
		return nil, err
	}
	g, err := s.withRecordedWaves(ctx, c, designs)
	if err != nil {
		return nil, err
	}
	points, seeds := s.plannedRuns(g.designs)
	trial, err := c.Try(ctx, points, seeds)
	unplaced := s.Design.Adaptive[len(g.placedBy):].Total() * max(1, s.Simulator.Replicates)
	trial.Total, trial.Left = trial.Total+unplaced, trial.Left+unplaced
	return &trial, err
}
