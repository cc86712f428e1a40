package pipeline

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/campaign"
)

// campaignFolder, in the results folder, keeps every run of every simulator.
const campaignFolder = "runs"

// setup tells a simulator of the workflow around it.
func (s *System) setup() (simulator.Setup, error) {
	setup := simulator.Setup{Dir: s.results.Workflow.Dir(), Parameters: s.Names(), Emucal: s.results.Emucal}
	if s.Data == nil {
		return setup, nil
	}
	m, err := s.readMeasurements()
	if err == nil {
		setup.Needed = m.Observables
	}
	return setup, err
}

// checkSimulator finds the mistakes in a system's simulator before any run is spent.
func (r *run) checkSimulator(ctx context.Context, s *System) error {
	if s.Emulator.None {
		return s.checkDirect(ctx)
	}
	// A simulator that has nothing to do need not be at hand.
	for _, step := range []step{s.design(), r.simulation(s)} {
		_, reason, err := r.miss(step)
		if err != nil {
			return err
		}
		if reason != "" {
			c, err := r.campaign(s)
			if err != nil {
				return err
			}
			return c.Check(ctx)
		}
	}
	return nil
}

// keySimulator adds the identity of a system's simulator to a key.
func (s *System) keySimulator(k *key) {
	var identity simulator.Identity
	setup, err := s.setup()
	if err == nil {
		identity, err = simulator.Identify(*s.Simulator, setup)
	}
	k.hash("the simulator", identity.Name, s.Locate(err))
}

func (r *run) campaign(s *System) (campaign.Campaign, error) {
	setup, err := s.setup()
	return campaign.Campaign{
		Dir: r.folder.Path(campaignFolder), Name: s.Name,
		Config: *s.Simulator, Executor: r.Workflow.Executor, Setup: setup,
		Jobs: r.options.Jobs, RetryFailed: r.options.RetryFailed, Rerun: r.options.Rerun, Log: r.log,
	}, err
}

// designPrefixes lists the prefixes of the files of a system's designs.
func (s *System) designPrefixes() []string {
	if s.Design.Validation > 0 {
		return []string{"", heldOut}
	}
	return []string{""}
}

// plannedRuns stacks a system's designs, and gives each point its seed.
func (s *System) plannedRuns(designs []*mat.Dense) (points *mat.Dense, seeds []uint64) {
	var values []float64
	for i, prefix := range s.designPrefixes() {
		values = append(values, designs[i].RawMatrix().Data...)
		seeds = append(seeds, s.seeds(prefix, designs[i].RawMatrix().Rows)...)
	}
	return mat.NewDense(len(seeds), len(s.Parameters), values), seeds
}

// simulate runs the simulator at the points of the design and of the validation
// design, as one campaign.
func (r *run) simulate(s *System) step {
	simulate := step{
		name: s.step("simulate"), version: 1,
		needs: s.files(designFile, heldOut+designFile),
		key: func(k *key) {
			s.keySimulator(k)
			k.setting("seed", r.Workflow.Seed)
			k.setting("simulator.replicates", max(1, s.Simulator.Replicates))
		},
		run: func(ctx context.Context, out *output) error { return s.Locate(r.runCampaign(ctx, s, out)) },
	}
	if r.options.RetryFailed {
		simulate.force = "--retry-failed"
	} else if slices.ContainsFunc(verifyCampaigns(r.folder), func(f FileCheck) bool { return f.Err != nil }) {
		simulate.force = "the journal of runs needs mending"
	}
	return simulate
}

// plannedCampaign returns a system's campaign, and the designs that the step design has drawn for it.
// The campaign logs and shows its progress through out, unless that is nil.
func (r *run) plannedCampaign(s *System, out *output) (c campaign.Campaign, designs []*mat.Dense, err error) {
	for _, prefix := range s.designPrefixes() {
		t, err := r.readTable(s.plannedFile(prefix))
		if err != nil {
			return c, nil, err
		}
		designs = append(designs, t.Matrix(0, len(s.Parameters)))
	}
	if c, err = r.campaign(s); out != nil {
		c.Log, c.Progress = out.log, func(done, total int) { out.progress(done, total, "") }
	}
	return c, designs, err
}

// approveCampaigns refuses an edit that would leave any system's costly runs
// unused, before another system spends a run. A lone campaign sees to that itself.
func (r *run) approveCampaigns(ctx context.Context) error {
	for _, s := range r.Systems {
		if len(r.Systems) > 1 && s.Simulator != nil && !s.Emulator.None {
			if err := r.approveCampaign(ctx, s); err != nil {
				return s.Locate(err)
			}
		}
	}
	return nil
}

func (r *run) approveCampaign(ctx context.Context, s *System) error {
	if _, reason, err := r.miss(r.simulation(s)); err != nil || reason == "" {
		return err
	}
	c, designs, err := r.plannedCampaign(s, nil)
	if err != nil {
		return err
	}
	g, err := s.withRecordedWaves(ctx, c, designs)
	if err != nil {
		return err
	}
	points, seeds := s.plannedRuns(g.designs)
	return c.Approve(ctx, points, seeds)
}

func (r *run) runCampaign(ctx context.Context, s *System, out *output) error {
	c, designs, err := r.plannedCampaign(s, out)
	if err != nil {
		return err
	}
	points, seeds := s.plannedRuns(designs)
	results, err := c.Run(ctx, points, seeds)
	if err == nil {
		s.writeResults(out, designs, results)
	}
	return err
}

// writeResults stores the runs of each design.
func (s *System) writeResults(out *output, designs []*mat.Dense, results *campaign.Results) {
	from := 0
	for i, prefix := range s.designPrefixes() {
		to := from + designs[i].RawMatrix().Rows
		s.writeOutputs(out, prefix, results.Observables, rowsOf(results.Values, from, to), rowsOf(results.Errors, from, to))
		from = to
	}
}

func rowsOf(m *mat.Dense, from, to int) *mat.Dense {
	if m == nil {
		return nil
	}
	_, columns := m.Dims()
	return mat.DenseCopyOf(m.Slice(from, to, 0, columns))
}
