package pipeline

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/table"
)

// preflight looks for every mistake that would stop a later step. It runs once,
// before the first step that is out of date, so a run with nothing to do skips it.
func (r *run) preflight(ctx context.Context) error {
	if r.checked {
		return nil
	}
	for _, s := range r.Systems {
		if err := cmp.Or(r.checkApart(s), r.checkFiles(s)); err != nil {
			return s.Locate(err)
		}
	}
	if err := r.checkPosterior(); err != nil {
		return err
	}
	for _, s := range r.Systems { // last, since it may start programs
		if s.Simulator != nil {
			if err := r.checkSimulator(ctx, s); err != nil {
				return s.Locate(err)
			}
		}
	}
	r.checked = true
	return nil
}

func (r *run) reaches(stage string) bool { return order(r.options.Until) >= order(stage) }

// checkFiles reads a system's data, and those of its tables that are yet to be imported.
func (r *run) checkFiles(s *System) error {
	if s.Data != nil {
		if err := s.readData(); err != nil {
			return err
		}
	} else if r.reaches("calibrate") {
		return fault.Setting("data", "there are no measurements to calibrate to").
			WithFix("Add data: {file: data.csv}, or build only the emulator with --until validate.")
	}
	if s.Emulator.None {
		return nil
	}
	for _, set := range s.tableSets() {
		_, reason, err := r.miss(s.importOutputs(set))
		if err == nil && reason != "" {
			_, err = s.readTables(set)
		}
		if err == nil {
			err = s.checkDesign(set)
		}
		if err != nil {
			return err
		}
	}
	if err := r.checkWaves(s); err != nil {
		return err
	}
	if !r.reaches("reduce") && !s.adaptive() {
		return nil
	}
	if runs := s.imported[""]; runs != nil {
		return emulator.CheckSize(runs.Outputs.RawMatrix().Rows, len(s.Space()), len(runs.Observables))
	} else if s.Simulator == nil {
		return nil
	}
	observables, err := s.observables()
	return cmp.Or(err, emulator.CheckSize(s.Design.Points.Total(), len(s.Space()), len(observables)),
		emulator.CheckSize(s.Design.Points.Total()+s.Design.Adaptive.Total(), len(s.Space()), len(observables)))
}

func (r *run) checkPosterior() error {
	prior, err := calibrate.NewPrior(r.Workflow.Parameters.List, r.Workflow.Joint)
	if err != nil {
		return err
	}
	var data []*calibrate.Data
	for _, s := range r.Systems {
		if s.data != nil {
			data = append(data, s.data)
		}
	}
	return calibrate.Check(prior, r.Workflow.Sampler, data...)
}

// checkApart refuses input tables that the results could overwrite.
func (r *run) checkApart(s *System) error {
	results, err := os.Stat(r.folder.Dir)
	if err != nil {
		return nil // nothing lies in a folder that is yet to be made
	}
	names := []string{r.Workflow.Parameters.Table}
	for _, set := range s.tableSets() {
		names = slices.Concat(names, []string{set.Design}, set.Outputs, set.Errors)
	}
	if s.Data != nil {
		names = slices.Concat(names, s.Data.Covariance, lists.Map(s.Data.File, func(f table.DataFile) string { return f.Path }))
	}
	paths, err := s.paths(names...)
	for _, path := range paths {
		target, _ := filepath.EvalSymlinks(path) // a missing file is reported when it is read
		if dir, err := os.Stat(filepath.Dir(target)); err == nil && os.SameFile(dir, results) && filepath.Ext(target) == ".arrow" {
			return fault.At(path, 0, "this input lies in the results folder, where it could be overwritten").
				WithFix("Move it, or choose another folder with --out.")
		}
	}
	return err
}
