// Package simulation runs a system's simulator as its workflow asks.
package simulation

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/simulator/campaign"
)

// Folder, in the results folder, keeps every run of every simulator.
const Folder = "runs"

// Simulator is a system's simulator, with the place where its runs are kept.
type Simulator struct {
	*workflow.System
	Campaign campaign.Campaign
	// Order returns the names of the parameters in the order in which designs are
	// drawn, which is not that of the workflow's lines.
	Order func() ([]string, error)
}

// New returns a system's simulator, of which the data need the given observables.
// Its runs are kept in the results folder dir. The campaign takes its other options from c.
func New(s *workflow.System, dir string, needed []string, c campaign.Campaign) *Simulator {
	w := s.Workflow()
	c.Dir, c.Name, c.Config, c.Executor = filepath.Join(dir, Folder), s.Name, *s.Simulator, w.Executor
	c.Setup.Dir, c.Setup.Parameters, c.Setup.Needed, c.Setup.Ignore = w.Dir(), s.Names(), needed, ignored(w, dir)
	return &Simulator{System: s, Campaign: c, Order: sync.OnceValues(func() ([]string, error) { return campaign.ParameterOrder(c.Dir, s.Names()) })}
}

// ignored lists the files that are emucal's to read or write, and so no part of a simulator.
func ignored(w *workflow.Workflow, dir string) []string {
	paths := []string{w.File(), dir}
	for _, name := range w.Inputs() {
		found, _ := workflow.Paths{name}.Resolve(w.Dir()) // a missing file is reported when it is read
		paths = append(paths, found...)
	}
	for i, path := range paths {
		paths[i], _ = filepath.Abs(path)
	}
	return paths
}

// Outcome holds the runs at a pair of [Designs]. HeldOut is the zero value if there are no points for validation.
type Outcome struct {
	Training, HeldOut results.Runs
	// Identity is that of the simulator which made them.
	Identity string
}

// Run makes those runs of the designs that are missing, and returns them all.
func (s *Simulator) Run(ctx context.Context, d Designs) (Outcome, error) {
	points, seeds := s.Planned(d)
	made, err := s.Campaign.Run(ctx, points, seeds)
	if err != nil {
		return Outcome{}, s.Locate(err)
	}
	return s.Split(d, made), nil
}

// Planned stacks the designs, and gives each point its seed.
func (s *Simulator) Planned(d Designs) (points *mat.Dense, seeds []uint64) {
	values, seeds := d.Training.RawMatrix().Data, s.Seeds("run", d.Training.RawMatrix().Rows)
	if d.HeldOut != nil {
		values, seeds = slices.Concat(values, d.HeldOut.RawMatrix().Data), append(seeds, s.Seeds("validation_run", d.HeldOut.RawMatrix().Rows)...)
	}
	return mat.NewDense(len(seeds), len(s.Parameters), values), seeds
}

// Split undoes the stacking of [Simulator.Planned].
func (s *Simulator) Split(d Designs, made *campaign.Results) Outcome {
	runs := func(points *mat.Dense, from int) (r results.Runs) {
		rows := func(m *mat.Dense) results.Matrix {
			if m == nil {
				return results.Matrix{}
			}
			return results.Matrix{Names: made.Observables, Values: mat.DenseCopyOf(m.Slice(from, from+points.RawMatrix().Rows, 0, len(made.Observables)))}
		}
		if points != nil {
			r = results.Runs{Design: results.Matrix{Names: s.Names(), Values: points}, Outputs: rows(made.Values), Errors: rows(made.Errors)}
			r.Interpolation = results.InterpolationOf(made.Observables, made.Interpolation)
		}
		return r
	}
	n := d.Training.RawMatrix().Rows
	training := runs(d.Training, 0)
	if all := made.Replicates; all != nil && made.Errors != nil { // without errors they are all equal
		rows := n * all.RawMatrix().Rows / made.Values.RawMatrix().Rows
		training.Replicates = results.Matrix{Names: made.Observables, Values: mat.DenseCopyOf(all.Slice(0, rows, 0, len(made.Observables)))}
	}
	return Outcome{training, runs(d.HeldOut, n), made.Simulator}
}
