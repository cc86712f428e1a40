package pipeline

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/campaign"
)

// Inspection is what [Inspect] found out about one system, or about a related simulator.
type Inspection struct {
	System *workflow.System
	// Needed lists the observables of its data, if it has any.
	Needed []string
	// Settings counts the distinct settings of their controls.
	Settings int
	// Columns say how its data files were understood.
	Columns []results.ColumnUse
	// Trial is nil if no run was tried. It counts the runs of every adaptive wave.
	Trial *campaign.Trial
	// Cost is that of a related simulator's point over the main one's, or 0 if it is unknown.
	Cost float64
}

// Inspect reads every input of a workflow and reports the first mistake, as [Run]
// does. If asked to try, it also makes one run of each simulator. That run is
// at the design's next point, and counts towards the campaign.
func Inspect(ctx context.Context, w *workflow.Workflow, o Options, try bool) (found []Inspection, err error) {
	defer func() { err = w.Locate(err) }()
	stored, _ := store.Open(o.ResultsDir(w)) // it may hold a copy of results that have gone
	p, err := linkedPlan(w, cmp.Or(stored, store.Empty(o.ResultsDir(w))), o)
	if err != nil {
		return nil, err
	}
	p.use(store.Empty(p.folder.Dir))
	if p.options.Until = "report"; !p.workflow.HasData() {
		p.options.Until = "validate"
	}
	if err := results.CheckOwned(p.folder.Dir); err != nil {
		return nil, err
	}
	if err := p.checkInputs(ctx); err != nil {
		return nil, err
	}
	seconds := map[string]float64{}
	for _, s := range p.sources() {
		data, _ := s.files.Data() // checkInputs has read it
		settings, _ := data.Stored.Requests().Settings()
		inspection := Inspection{System: s.System, Settings: len(settings), Needed: data.Stored.Observables, Columns: data.Columns}
		if try && s.Designed() {
			inspection.Trial, err = p.tryDesign(ctx, s)
		} else if try && s.Emulator.None {
			inspection.Trial, err = p.tryDirect(ctx, s)
		}
		if err != nil {
			return nil, s.Locate(err)
		}
		if found = append(found, inspection); inspection.Trial != nil {
			seconds[s.Name] = inspection.Trial.Seconds
		}
	}
	for i, inspection := range found {
		if r := inspection.System.Relation; r != nil {
			main := found[slices.IndexFunc(found, func(other Inspection) bool { return other.System == r.Main })]
			found[i].Needed, found[i].Cost = main.Needed, simulation.Cost(inspection.System, seconds)
		}
	}
	return found, nil
}

func (p *plan) tryDesign(ctx context.Context, s *system) (_ *campaign.Trial, err error) {
	unlock, err := store.Lock(p.folder.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	d, err := p.planned(ctx, s)
	if err != nil {
		return nil, err
	}
	points, seeds := d.Planned(d.Points)
	trial, err := d.Campaign.Try(ctx, points, seeds)
	unplaced := d.Unplaced().Total() * max(1, s.Simulator.Replicates)
	trial.Total, trial.Left = trial.Total+unplaced, trial.Left+unplaced
	return &trial, err
}

// tryDirect makes a run on this machine, and does not keep it.
func (p *plan) tryDirect(ctx context.Context, s *system) (*campaign.Trial, error) {
	direct, err := p.simulator(s, nil)
	if err != nil {
		return nil, err
	}
	c := direct.Campaign
	if c.Dir, err = os.MkdirTemp("", "emucal-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(c.Dir)
	c.Executor = simulator.Executor{}
	probes, err := direct.Probes(ctx)
	if err != nil {
		return nil, err
	}
	trial, err := c.Try(ctx, mat.NewDense(1, len(s.Parameters), probes.RawRowView(0)), direct.Seeds("run", 1))
	return &trial, err
}
