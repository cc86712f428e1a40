package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/simulator"
)

// started calls use with the simulator itself, and stops it afterwards.
func (s *Simulator) started(ctx context.Context, use func(simulator.Simulator) error) error {
	opened, err := simulator.Open(ctx, s.Campaign.Config, s.Campaign.Setup)
	if err != nil {
		return s.Locate(err)
	}
	return errors.Join(use(opened), opened.Close())
}

// Declared lists the outputs that the simulator names without a run. Unless it is
// formulas, it may have more, such as curves on a grid that only a run can tell.
func (s *Simulator) Declared(ctx context.Context) (outputs []string, err error) {
	err = s.started(ctx, func(opened simulator.Simulator) error { outputs = opened.Observables(); return nil })
	return outputs, err
}

// Outputs lists those of the first run that works at the [Simulator.Probes], with each curve on that run's grid.
func (s *Simulator) Outputs(ctx context.Context) (outputs []string, err error) {
	probes, err := s.Probes(ctx)
	if err != nil {
		return nil, err
	}
	err = s.started(ctx, func(opened simulator.Simulator) (err error) {
		for i := range linalg.Rows(probes) {
			var run simulator.Output
			run, err = opened.Run(ctx, probes.RawRowView(i), simulator.Seed(0, 0))
			if _, failed := errors.AsType[*simulator.Failure](err); failed {
				continue
			}
			outputs = slices.Clone(run.Names)
			for _, c := range run.Curves {
				for _, x := range slices.Compact(slices.Clone(c.X)) {
					outputs = append(outputs, curve.Name(c.Name, x))
				}
			}
			return err
		}
		return fmt.Errorf("the simulator fails wherever it is tried: %w", err)
	})
	return outputs, err
}
