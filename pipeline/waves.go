package pipeline

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator/campaign"
)

const (
	// initial goes before the name of the design that adaptive waves add to.
	initial   = "initial_"
	wavesFile = "waves.json"
)

func (s *System) adaptive() bool {
	return s.Simulator != nil && !s.Emulator.None && len(s.Design.Adaptive) > 0
}

// plannedFile names a design as the step design writes it.
func (s *System) plannedFile(prefix string) string {
	if prefix == "" && s.adaptive() {
		prefix = initial
	}
	return s.file(prefix + designFile)
}

// simulation returns the step that runs a system's simulator.
func (r *run) simulation(s *System) step {
	if s.adaptive() {
		return r.waves()
	}
	return r.simulate(s)
}

// checkWaves refuses waves that would find no posterior to be placed by.
func (r *run) checkWaves(s *System) error {
	if s.adaptive() && r.reaches("simulate") && slices.ContainsFunc(r.Systems, func(s *System) bool { return s.Data == nil }) {
		return fault.Setting("design.adaptive", "adaptive waves are placed by the posterior, and there are no measurements").
			WithFix("Add data: {file: data.csv}, or list the waves under `points`.")
	}
	return nil
}

// waves takes the place of simulate for all adaptive systems at once, since they
// share a posterior. Its key leaves out the data, the prior and the emulator's
// settings: runs that they have placed stay where they are.
func (r *run) waves() step {
	waves := step{name: "simulate/waves", version: 1, run: r.runWaves}
	systems := slices.DeleteFunc(slices.Clone(r.Systems), func(s *System) bool { return !s.adaptive() })
	for _, s := range systems {
		waves.needs, waves.force = append(waves.needs, s.plannedFile(""), s.plannedFile(heldOut)), r.simulate(s).force
	}
	waves.key = func(k *key) {
		for _, s := range systems {
			k.ofSystem(s, func(own *key) {
				r.simulate(s).key(own)
				own.setting("design.adaptive", s.Design.Adaptive)
				own.setting("design.stop", s.Design.Stop)
			})
		}
	}
	return waves
}

// growth is an adaptive system's campaign, as far as it has been planned.
type growth struct {
	*System
	term     int // its place among the systems
	campaign campaign.Campaign
	designs  []*mat.Dense // as plannedRuns takes them
	// placedBy has, for each adaptive wave so far, the state in which it was placed.
	placedBy []Wave
	stopped  bool
	// outputs are those at the designs, or nil if runs are still to be made.
	outputs *campaign.Results
}

func (g *growth) done() bool { return g.stopped || len(g.placedBy) == len(g.Design.Adaptive) }

func (g *growth) add(w *placedWave) {
	g.designs[0] = mat.NewDense(g.designs[0].RawMatrix().Rows+len(w.Points), len(g.Parameters),
		append(slices.Clip(g.designs[0].RawMatrix().Data), slices.Concat(w.Points...)...))
	g.placedBy, g.outputs = append(g.placedBy, w.PlacedBy), nil
}

// simulate makes the runs that are planned and missing.
func (g *growth) simulate(ctx context.Context) (err error) {
	points, seeds := g.plannedRuns(g.designs)
	g.outputs, err = g.campaign.Run(ctx, points, seeds)
	g.campaign.RetryFailed = false // once is what was asked for
	return g.Locate(err)
}

func (r *run) runWaves(ctx context.Context, out *output) error {
	var all []*growth
	for i, s := range r.Systems {
		if !s.adaptive() {
			continue
		}
		c, designs, err := r.plannedCampaign(s, out)
		if err != nil {
			return err
		}
		all = append(all, &growth{System: s, term: i, campaign: c, designs: designs})
	}
	for slices.ContainsFunc(all, func(g *growth) bool { return !g.done() }) {
		if err := r.planWave(ctx, all, out.log); err != nil {
			return err
		}
	}
	for _, g := range all {
		if err := g.simulate(ctx); err != nil {
			return err
		}
		out.table(g.file(designFile), matrixTable(g.Names(), g.designs[0]))
		g.writeResults(out, g.designs, g.outputs)
		out.json(g.file(wavesFile), &waveHistory{Runs: g.designs[0].RawMatrix().Rows, PlacedBy: g.placedBy})
	}
	return nil
}

// planWave adds the next wave to each design that has one: as it was recorded,
// or else placed by the posterior of all the runs before it.
func (r *run) planWave(ctx context.Context, all []*growth, log *zap.Logger) (err error) {
	next := make([]*placedWave, len(all))
	var fit *interim
	defer func() {
		if fit != nil {
			err = errors.Join(err, fit.stop())
		}
	}()
	for i, g := range all {
		if g.done() {
			continue
		}
		path, err := g.nextWavePath(ctx)
		if err != nil {
			return err
		}
		if next[i], err = loadWave(path, log); err != nil {
			return err
		} else if next[i] != nil {
			continue
		}
		if fit == nil {
			if fit, err = r.fitSoFar(ctx, all); err != nil {
				return err
			}
		}
		if next[i], err = g.place(ctx, fit, log); err == nil && next[i] != nil {
			err = next[i].save(path)
		}
		if err != nil {
			return err
		}
	}
	for i, g := range all {
		if next[i] != nil {
			g.add(next[i])
		}
	}
	return nil
}
