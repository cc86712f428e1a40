package pipeline

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/rng"
)

// Propose returns n points at which further runs would help the posterior most,
// in the columns of the system's Space.
func (s *System) Propose(ctx context.Context, n int) (*mat.Dense, error) {
	if err := checkCount(n); err != nil {
		return nil, err
	}
	var points *mat.Dense
	err := s.withAnalysis(ctx, func(a adaptive.Analysis) (err error) {
		points, err = adaptive.Propose(ctx, a, n, rng.Seed(s.results.Workflow.Seed, "propose", a.Runs.RawMatrix().Rows))
		return err
	})
	return points, err
}

func checkCount(n int) error {
	if n < 1 || n > adaptive.MaxWave {
		return fault.At("-n", 0, "must be from 1 to %d", adaptive.MaxWave)
	}
	return nil
}

// withAnalysis calls use with the finished calibration, as it concerns this system.
func (s *System) withAnalysis(ctx context.Context, use func(adaptive.Analysis) error) (err error) {
	a := adaptive.Analysis{Term: slices.Index(s.results.Systems, s)}
	if a.Model, err = s.Model(); err != nil {
		return err
	}
	if _, a.Runs, err = s.readColumns(designFile, s.Space().Names()); err != nil {
		return err
	}
	draws, err := s.results.Draws()
	if err != nil {
		return err
	}
	posterior, stop, err := s.results.Posterior(ctx)
	if err != nil {
		return err
	}
	a.Posterior, a.Draws = posterior, draws.Draws
	return errors.Join(use(a), stop())
}
