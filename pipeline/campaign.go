package pipeline

import (
	"context"
	"errors"

	"github.com/emucal/emucal/calibrate"
)

var errNoCampaign = errors.New("simulators are not connected to the pipeline yet")

// checkSimulator finds the mistakes in a system's simulator before any run is spent.
func (r *run) checkSimulator(ctx context.Context, s *System) error { return nil }

// keySimulator adds the identity of a system's simulator to a key.
func (s *System) keySimulator(k *key) {}

// simulate runs the simulator at the points of the design and of the validation design.
func (r *run) simulate(s *System) step {
	return step{
		name: s.step("simulate"), version: 1,
		needs: s.files(designFile, heldOut+designFile),
		key:   s.keySimulator,
		run:   func(ctx context.Context, out *output) error { return errNoCampaign },
	}
}

// direct opens the simulator for a calibration without an emulator. The model
// takes the parameters of s.Space() and predicts the given observables.
func (s *System) direct(ctx context.Context, observables []string) (model calibrate.Model, stop func() error, err error) {
	return calibrate.Model{}, nil, errNoCampaign
}
