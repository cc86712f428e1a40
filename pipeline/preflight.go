package pipeline

import (
	"context"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Check reads every input of a workflow and reports the first mistake, as [Run]
// does before it spends anything. It writes nothing and starts no simulator run.
func Check(ctx context.Context, w *workflow.Workflow, o Options) error {
	o.Until = Stages[len(Stages)-1]
	return w.Locate(newRun(w, &store.Folder{}, o).preflight(ctx))
}

// preflight looks for every mistake that would stop a later step. It runs once,
// before the first step that is out of date, so a run with nothing to do skips it.
func (r *run) preflight(ctx context.Context) error {
	if r.checked {
		return nil
	}
	prior, err := calibrate.NewPrior(r.Workflow.Parameters.List, r.Workflow.Joint)
	if err != nil {
		return err
	}
	free := map[string]bool{}
	for _, p := range prior.Parameters() {
		free[p.Name] = true
	}
	for _, s := range r.Systems {
		if err := r.checkSystem(ctx, s); err != nil {
			return s.Locate(err)
		}
		if s.data == nil {
			continue
		}
		for _, p := range s.data.Nuisances() {
			if slices.ContainsFunc(r.Workflow.Parameters.List, func(other calibrate.Parameter) bool { return other.Name == p.Name }) {
				return s.Locate(fault.Setting("data", "the nuisance parameter %s has the name of one of the workflow's parameters", p.Name))
			}
			free[p.Name] = true
		}
	}
	if err := r.Workflow.Sampler.Check(len(free)); err != nil {
		return err
	}
	r.checked = true
	return nil
}

func (r *run) checkSystem(ctx context.Context, s *System) error {
	if s.Data == nil && order(r.options.Until) >= order("calibrate") {
		return fault.Setting("data", "there are no measurements to calibrate to").
			WithFix("Add data: {file: data.csv}, or build only the emulator with --until validate.")
	}
	if s.Data != nil {
		if err := s.readData(); err != nil {
			return err
		}
	}
	observables, err := s.observables()
	if err != nil {
		return err
	}
	if s.Emulator.None {
		return r.checkSimulator(ctx, s)
	}
	for _, set := range s.tableSets() {
		if _, reason, err := r.miss(s.importOutputs(set)); err != nil {
			return err
		} else if reason != "" {
			if _, err := s.readTables(set); err != nil {
				return err
			}
		}
	}
	if s.Simulator == nil {
		if runs := s.imported[""]; runs != nil {
			return emulator.CheckSize(runs.Outputs.RawMatrix().Rows, len(s.Space()), len(runs.Observables))
		}
		return nil
	}
	if len(s.Design.Adaptive) > 0 {
		return fault.Setting("design.adaptive", "this version cannot place waves by the posterior").WithFix("List the waves under `points`.")
	}
	if order(r.options.Until) >= order("reduce") {
		if err := emulator.CheckSize(s.Design.Points.Total(), len(s.Space()), max(1, len(observables))); err != nil {
			return err
		}
	}
	return r.checkSimulator(ctx, s)
}
