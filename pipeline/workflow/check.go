package workflow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator/campaign"
)

// maxPoints bounds a design, ten times above the campaigns that clusters allow.
const maxPoints = 500_000

// check finds the mistakes that show without opening a table or a simulator.
func (w *Workflow) check() error {
	if err := w.checkParameters(); err != nil {
		return err
	}
	if err := cmp.Or(w.Executor.Check(), w.checkFigures(), w.resolveSystems()); err != nil {
		return err
	}
	if err := w.settlePrior(); err != nil {
		return err
	}
	if _, err := calibrate.OutputsUsed(w.Derived, w.Parameters.List); err != nil { // they are looked for once the tables are read
		return err
	}
	for _, s := range w.systems {
		if err := s.check(); err != nil {
			return s.Locate(err)
		}
		for _, r := range s.Relatives {
			if err := r.checkRelative(); err != nil {
				return r.Locate(err)
			}
		}
	}
	for i, p := range w.Parameters.List {
		if !w.inherits(p.Name) && !slices.ContainsFunc(w.systems, func(s *System) bool { return !slices.Contains(s.Without, p.Name) }) {
			return fault.Setting(fmt.Sprintf("parameters[%d]", i), "no system depends on %s", p.Name)
		}
	}
	return nil
}

func (w *Workflow) checkParameters() error {
	switch n := len(w.Parameters.List); {
	case n == 0:
		return fault.Setting("parameters", "the workflow has no parameters").
			WithFix("Add parameters: [{name: a, range: [0, 1]}], or the path of a table with name, low and high.")
	case n > sampler.MaxDimension:
		return fault.Setting("parameters", "%d parameters are more than the limit of %d", n, sampler.MaxDimension)
	}
	// The joint parts may be costly to normalise, so they are checked only when something is to run.
	prior, err := calibrate.NewPrior(w.Parameters.List, calibrate.Joint{})
	if err != nil {
		return err
	}
	return calibrate.CheckNames(prior, w.Derived)
}

func (s *System) check() error {
	switch {
	case len(s.Space()) == 0:
		return fault.Setting("parameters", "no parameter has a range")
	case s.Runs == nil && s.Simulator == nil && !s.Borrows():
		return fault.Setting("", "nothing says where the runs come from").
			WithFix("Add `design:` and `simulator:`, or `runs: {design: FILE, outputs: FILE}` for runs that already exist.")
	case s.Runs != nil && (s.Simulator != nil || s.Design != nil):
		return fault.Setting("runs", "runs that already exist replace `design` and `simulator`").WithFix("Keep one or the other.")
	case s.Data != nil && len(s.Data.File) == 0:
		return fault.Setting("data.file", "the data have no file").WithFix("Write file: data.csv.")
	}
	if s.Borrows() {
		return s.checkBorrowed()
	}
	if s.Simulator != nil {
		if err := s.Simulator.Check(); err != nil {
			return err
		}
	}
	if s.Emulator.None {
		return s.checkDirect()
	}
	return cmp.Or(s.checkDesign(), s.Runs.check("runs"), s.Validation.check("validation"), s.expandInputs(), s.Emulator.Options.Check(s.Space()))
}

func (s *System) checkDirect() error {
	switch {
	case s.Simulator == nil:
		return fault.Setting("emulator", "without an emulator the simulator itself is calibrated, and there is none").
			WithFix("Remove `emulator: none`, or replace `runs:` with `simulator:`.")
	case s.workflow.Executor.Slurm != nil && s.Name == "":
		return fault.Setting("executor", "without an emulator the simulator runs at every step of the sampler, on this machine").
			WithFix("Remove `executor:` or `emulator: none`.")
	}
	return nil
}

func (s *System) checkDesign() error {
	const (
		pointsPerParameter = 20 // twice the usual rule of thumb
		fewestPoints       = 3
	)
	d := s.Design
	switch {
	case s.Simulator == nil:
		return nil
	case d == nil || len(d.Points) == 0:
		return fault.Setting("design.points", "nothing says how often to run the simulator").
			WithFix("Add design: {points: %d}, or `emulator: none` to calibrate a cheap simulator directly.", pointsPerParameter*len(s.Space()))
	case slices.Min(d.Points) < 1 || d.Points.Total() < fewestPoints:
		return fault.Setting("design.points", "a wave needs at least 1 point, and the design at least %d", fewestPoints)
	case len(d.Adaptive) > 0 && (slices.Min(d.Adaptive) < 1 || slices.Max(d.Adaptive) > adaptive.MaxWave):
		return fault.Setting("design.adaptive", "a wave needs at least 1 point, and at most %d", adaptive.MaxWave)
	case d.Stop != nil && len(d.Adaptive) == 0:
		return fault.Setting("design.stop", "there are no adaptive waves to stop").WithFix("Add adaptive: [20, 20], or remove the key.")
	case d.Stop != nil && !(d.Stop.Share >= 0 && d.Stop.Share <= 1 && d.Stop.Shift >= 0):
		return fault.Setting("design.stop", "share must be between 0 and 1, and shift cannot be negative").WithFix("Write stop: {share: 0.1, shift: 0.2}.")
	case d.Validation < 0:
		return fault.Setting("design.validation", "the number of runs cannot be negative")
	case slices.Max(slices.Concat(d.Points, d.Adaptive)) > maxPoints || d.Points.Total()+d.Adaptive.Total()+d.Validation > maxPoints:
		return fault.Setting("design", "the design has more than %d points", maxPoints)
	case d.Points.Total()+d.Adaptive.Total()+d.Validation > campaign.MaxRuns/max(1, s.Simulator.Replicates):
		return fault.Setting("design", "with all its waves and replicates, the campaign has more than %d runs", campaign.MaxRuns).
			WithFix("Lower the number of points, or `simulator.replicates`.")
	case d.Validation > 0 && s.Validation != nil:
		return fault.Setting("validation", "`design.validation` already gives validation runs").WithFix("Keep one of the two.")
	}
	return nil
}
