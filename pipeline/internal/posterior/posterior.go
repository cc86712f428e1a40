// Package posterior builds the posterior of a workflow from its results.
package posterior

import (
	"context"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/simulator/campaign"
)

// Source is what a posterior is built from.
type Source struct {
	*results.Folder
	// Campaign gives the options for any simulator that is started.
	Campaign campaign.Campaign
	// Emulated, if not nil, takes the place of [results.Folder.Term].
	Emulated func(*workflow.System) (*calibrate.Term, error)
}

// Prior returns the prior of a workflow's parameters before any data, those of an earlier analysis included.
func Prior(w *workflow.Workflow) (*calibrate.Prior, error) {
	return calibrate.NewPrior(w.Calibrated(), w.Joint)
}

// Simulator returns a system's simulator, as the stored data need it.
func (from Source) Simulator(s *workflow.System) (*simulation.Simulator, error) {
	needed, err := from.Measured(s)
	return simulation.New(s, from.Dir(), needed, from.Campaign), err
}

// With calls use with the posterior. Any simulator that the posterior calls runs until use returns.
func (from Source) With(ctx context.Context, use func(*calibrate.Posterior) error) error {
	return from.withPrior(ctx, func(prior *calibrate.Prior) error { return from.under(ctx, prior, use) })
}

func (from Source) under(ctx context.Context, prior *calibrate.Prior, use func(*calibrate.Posterior) error) error {
	var add func(terms []*calibrate.Term) error
	add = func(terms []*calibrate.Term) error {
		if ahead := from.Workflow.MeasuredSystems()[len(terms):]; len(ahead) > 0 {
			return from.withTerm(ctx, ahead[0], func(t *calibrate.Term) error { return add(append(terms, t.Renamed(ahead[0].Rename))) })
		}
		p, err := calibrate.NewPosterior(prior, terms...)
		if err != nil {
			return err
		}
		return use(p)
	}
	return add(nil)
}

func (from Source) withTerm(ctx context.Context, s *workflow.System, use func(*calibrate.Term) error) error {
	then := func(term *calibrate.Term, err error) error {
		if err != nil {
			return s.Locate(err)
		}
		return use(term)
	}
	switch {
	case !s.Emulator.None && from.Emulated != nil:
		return then(from.Emulated(s))
	case !s.Emulator.None:
		return then(from.Term(s))
	}
	data, err := from.Data(s)
	if err != nil {
		return err
	}
	simulator, err := from.Simulator(s)
	if err != nil {
		return err
	}
	return simulator.Direct(ctx, func(model calibrate.Model) error { return then(calibrate.Direct(model, data)) })
}
