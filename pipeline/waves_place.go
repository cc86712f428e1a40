package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/rng"
)

// The default limits of design.stop. Sampling noise alone shifts a posterior by about 0.1.
const stopShare, stopShift = 0.1, 0.2

// interim is a calibration between two waves. It is kept in memory only.
type interim struct {
	systems    []*System // which hold its emulators
	posterior  *calibrate.Posterior
	stop       func() error
	draws      *mat.Dense
	parameters []calibrate.Summary
	fits       []calibrate.Fit
}

// fitSoFar makes the runs that are planned, and calibrates on them.
func (r *run) fitSoFar(ctx context.Context, all []*growth) (*interim, error) {
	scratch := newResults(r.Workflow, r.folder, r.latest)
	for i, s := range r.Systems {
		if s.Emulator.None {
			continue
		}
		read := func(observables []string) (emulator.Runs, error) { return s.readRuns("", observables) }
		if at := slices.IndexFunc(all, func(g *growth) bool { return g.System == s }); at >= 0 {
			read = func(observables []string) (emulator.Runs, error) { return all[at].runs(ctx, observables) }
		}
		var err error
		if scratch.Systems[i].model, err = s.trainOn(ctx, read); err != nil {
			return nil, s.Locate(err)
		}
	}
	posterior, stop, err := scratch.Posterior(ctx)
	if err != nil {
		return nil, err
	}
	seed := rng.Seed(r.Workflow.Seed, "between waves")
	result, err := posterior.Calibrate(ctx, sampler.Options{}, seed, sampler.Hooks{})
	var assessment *calibrate.Assessment
	if err == nil {
		assessment, err = posterior.Assess(result, seed)
	}
	if err != nil {
		_ = stop() // the first error is the one to report
		return nil, err
	}
	return &interim{scratch.Systems, posterior, stop, result.Draws, posterior.Summarise(result), assessment.Fits}, nil
}

// trainOn does the work of the stages reduce and train on the runs that read gives.
func (s *System) trainOn(ctx context.Context, read func(observables []string) (emulator.Runs, error)) (*emulator.Model, error) {
	observables, err := s.observables()
	if err != nil {
		return nil, err
	}
	runs, errRuns := read(observables)
	transformable, err := s.transformable(observables)
	if err = cmp.Or(errRuns, err); err != nil {
		return nil, err
	}
	reduction, err := emulator.Reduce(runs, s.Emulator.Options, transformable)
	if err != nil {
		return nil, err
	}
	return emulator.Train(ctx, runs, reduction, s.Emulator.Options, nil)
}

// runs returns the training runs that are planned, and makes any that are missing.
func (g *growth) runs(ctx context.Context, observables []string) (emulator.Runs, error) {
	if g.outputs == nil {
		if err := g.simulate(ctx); err != nil {
			return emulator.Runs{}, err
		}
	}
	return g.campaignRuns(g.designs[0], g.outputs, observables), nil
}

// place chooses the next wave, or stops the growth and returns nil.
func (g *growth) place(ctx context.Context, fit *interim, log *zap.Logger) (*placedWave, error) {
	wave := len(g.placedBy)
	state := newWave(g.placedBy, g.designs[0].RawMatrix().Rows, fit.fits[g.term], fit.parameters)
	now := fmt.Sprintf("after %d runs the emulator makes up %.0f%% of the variance", state.Runs, 100*state.EmulatorShare)
	if limit := g.Design.Stop; limit != nil && state.Shift != nil &&
		state.EmulatorShare <= cmp.Or(limit.Share, stopShare) && *state.Shift <= cmp.Or(limit.Shift, stopShift) {
		log.Info(now + ", and the posterior has stopped moving: no further wave")
		g.stopped = true
		return nil, nil
	}
	log.Info(fmt.Sprintf("%s: placing wave %d of %d", now, wave+1, len(g.Design.Adaptive)))
	points, err := adaptive.Propose(ctx, adaptive.Analysis{
		Posterior: fit.posterior, Draws: fit.draws, Model: fit.systems[g.term].model, Term: g.term,
		Runs: columnsOf(g.designs[0], g.Names(), g.Space().Names()),
	}, g.Design.Adaptive[wave], rng.Seed(g.results.Workflow.Seed, "wave", wave))
	if err != nil {
		return nil, err
	}
	values := g.simulatorPoints(points).RawMatrix().Data
	return &placedWave{Format: waveFormat, PlacedBy: state, Points: slices.Collect(slices.Chunk(values, len(g.Parameters)))}, nil
}
