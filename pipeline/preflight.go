package pipeline

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/inputs"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/internal/waves"
	"github.com/emucal/emucal/pipeline/results"
)

// checkInputs looks for every mistake that would stop a later step. A run with nothing to do skips it.
func (p *plan) checkInputs(ctx context.Context) error {
	if p.checked {
		return nil
	}
	if err := p.checkApart(); err != nil {
		return err
	}
	for _, s := range p.systems {
		if err := p.checkFiles(s); err != nil {
			return s.files.Locate(err)
		}
		for _, r := range s.relatives {
			if err := p.checkRelative(s, r); err != nil {
				return err
			}
		}
	}
	if err := cmp.Or(p.checkPosterior(ctx), p.checkFigures()); err != nil {
		return err
	}
	for _, s := range p.sources() { // last, since it may start programs
		if err := p.checkSimulator(ctx, s); err != nil {
			return s.files.Locate(err)
		}
	}
	if err := p.checkPredictions(ctx); err != nil {
		return err
	}
	p.checked = true
	return nil
}

func (p *plan) reaches(stage string) bool {
	return results.StageOf(p.options.Until) >= results.StageOf(stage)
}

// checkApart refuses input tables that the results could overwrite.
func (p *plan) checkApart() error {
	if _, err := os.Stat(p.folder.Dir); err != nil {
		return nil // nothing lies in a folder that is yet to be made
	}
	paths, err := p.workflow.Inputs().Resolve(p.workflow.Dir())
	for _, path := range paths {
		target, _ := filepath.EvalSymlinks(path) // a missing file is reported when it is read
		if filepath.Ext(target) == ".arrow" && store.SameFile(filepath.Dir(target), p.folder.Dir) {
			return fault.At(path, 0, "this input lies in the results folder, where it could be overwritten").
				WithFix("Move it, or choose another folder with --out.")
		}
	}
	return err
}

// checkFiles reads a system's data, and those of its tables that are yet to be imported.
func (p *plan) checkFiles(s *system) error {
	data, err := s.files.Data()
	switch {
	case err != nil:
		return err
	case !p.workflow.HasData() && p.reaches("calibrate"):
		return fault.Setting("data", "there are no measurements to calibrate to").
			WithFix("Add data: {file: data.csv}, or build only the emulator with --until validate.")
	case s.Adaptive() && p.reaches("simulate") && s.Data == nil:
		return fault.Setting("design.adaptive", "adaptive waves are placed by the posterior, and there are no measurements").
			WithFix("Add data: {file: data.csv}, or list the waves under `points`.")
	}
	if s.Borrows() && s.Data != nil {
		return p.checkBorrowed(s, data.Model)
	}
	var sizes []int // of the sets of runs on which an emulator is trained
	observables := len(data.Stored.Requests().DistinctOutputs())
	if s.Designed() {
		sizes = []int{s.Design.Points.Total() + s.Design.Adaptive.Total()}
	}
	if s.Adaptive() {
		sizes = append(sizes, s.Design.Points.Total())
	}
	for _, set := range s.files.RunTables() {
		if imported, err := cache.UpToDate(p.folder, p.importOutputs(s, set)); err != nil {
			return err
		} else if !imported {
			runs, err := s.files.Runs(set)
			if err != nil {
				return err
			} else if set.Tables == s.Runs {
				sizes, observables = []int{runs.Outputs.Values.RawMatrix().Rows}, len(runs.Outputs.Names)
			}
		}
		if err := s.files.CheckDesign(set); err != nil {
			return err
		}
	}
	for _, n := range sizes {
		if p.reaches("reduce") || s.Adaptive() {
			err = cmp.Or(err, s.Emulator.Options.CheckSize(n, len(s.Space()), observables))
		}
	}
	return err
}

func (p *plan) checkPosterior(ctx context.Context) error {
	prior, err := posterior.Prior(p.workflow)
	if err != nil {
		return err
	}
	var data []*calibrate.Data
	for _, s := range p.systems {
		if d, _ := s.files.Data(); d.Model != nil { // checkFiles has read it
			data = append(data, d.Model)
		}
	}
	return cmp.Or(calibrate.Check(prior, p.workflow.Sampler, data...), calibrate.CheckNames(prior, p.workflow.Derived, data...), p.checkEarlier(ctx, data))
}

func (p *plan) checkFigures() error {
	groups := map[string][]string{}
	for _, s := range p.systems {
		if d, _ := s.files.Data(); d.Model != nil { // checkFiles has read it
			groups[s.Name] = d.Model.Groups()
		}
	}
	rows, err := inputs.Predicted(p.workflow)
	for _, s := range p.systems {
		own, _ := rows.Of(s.Name, s.Parameters)
		groups[s.Name] = slices.Concat(groups[s.Name], own.Groups, own.Observables, lists.Map(own.Observables, curve.Group))
	}
	return cmp.Or(err, p.workflow.CheckFigures(groups))
}

// simulates reports whether a system's campaign may have runs to make.
func (p *plan) simulates(s *system) (bool, error) {
	if !s.Designed() {
		return false, nil
	}
	var steps []cache.Step
	for _, other := range p.sources() {
		if other == s || s.Adaptive() && other.Adaptive() {
			steps = append(steps, p.design(other))
		}
	}
	done, err := cache.UpToDate(p.folder, append(steps, p.simulation(s))...)
	return !done, err
}

// checkSimulator finds the mistakes in a system's simulator before any run is spent.
func (p *plan) checkSimulator(ctx context.Context, s *system) error {
	if needed, err := p.simulates(s); err != nil || !needed && !s.Emulator.None {
		return err
	}
	simulator, err := p.simulator(s, nil)
	if err == nil {
		err = s.Simulator.CheckPlaceholders(p.workflow.Dir(), s.Axes())
	}
	switch {
	case err != nil:
		return err
	case s.Emulator.None:
		return simulator.CheckDirect(ctx)
	}
	return simulator.Campaign.Check(ctx)
}

// approveCampaigns refuses an edit that would leave any system's costly runs unused, before anything is written.
func (p *plan) approveCampaigns(ctx context.Context) error {
	if _, err := os.Stat(p.folder.Path(simulation.Folder)); err != nil && finishedCampaigns(p.folder) == nil || !p.reaches("simulate") {
		return nil
	}
	for _, s := range p.sources() {
		needed, err := p.simulates(s)
		if needed && err == nil {
			var d *waves.Design
			if d, err = p.planned(ctx, s); err == nil {
				points, seeds := d.Planned(d.Points)
				err = d.Campaign.Approve(ctx, points, seeds)
			}
		}
		if err != nil {
			return s.Locate(err)
		}
	}
	return nil
}

// planned returns a system's campaign as the step that makes it will find it, with the adaptive waves that are already placed.
func (p *plan) planned(ctx context.Context, s *system) (*waves.Design, error) {
	var designs []*waves.Design
	for _, other := range p.sources() {
		if other == s || s.Relation != nil && s.Adaptive() && other.System == s.Relation.Main {
			d, err := p.initial(ctx, other)
			if err != nil {
				return nil, err
			}
			designs = append(designs, d)
		}
	}
	waves.Join(designs) // a relative comes first, and gets its points from the main design's waves
	return designs[0], designs[len(designs)-1].AddRecorded()
}

// initial returns a system's campaign before any adaptive wave.
func (p *plan) initial(ctx context.Context, s *system) (*waves.Design, error) {
	stored, err := cache.UpToDate(p.folder, p.design(s))
	var points simulation.Designs
	if stored {
		points, err = p.storedDesigns(s)
	} else if err == nil {
		points, err = p.draw(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	return p.start(s, points, nil)
}
