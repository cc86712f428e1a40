package simulation

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/simulator"
)

// Probes returns points for finding out whether a simulator without a design
// works, and whether it is noisy. The first few at which it runs decide.
func (s *Simulator) Probes(ctx context.Context) (*mat.Dense, error) {
	const points = 50
	space := s.Space()
	allowed, err := s.allowed(space)
	if err != nil {
		return nil, err
	}
	unit := design.RandomLatinHypercube(points, len(space), rng.New(s.Workflow().Seed, "probes"))
	err = design.Region{Contains: allowed}.Scatter(ctx, unit, s.streams("probes"))
	return s.Complete(space.Names(), space.FromUnit(unit)), err
}

// open calls use with the simulator started, and stops it afterwards.
func (s *Simulator) open(ctx context.Context, use func(*simulator.Direct) error) error {
	d, err := simulator.OpenDirect(ctx, s.Campaign.Config, s.Campaign.Setup)
	if err != nil {
		return s.Locate(err)
	}
	return errors.Join(use(d), d.Close())
}

// CheckDirect refuses a noisy simulator where the sampler would take its noise for the shape of the likelihood.
func (s *Simulator) CheckDirect(ctx context.Context) error {
	return s.open(ctx, func(d *simulator.Direct) error {
		if s.Workflow().Sampler.Method == "abc" {
			return nil
		}
		probes, err := s.Probes(ctx)
		if err != nil {
			return err
		}
		noisy, err := d.Noisy(ctx, probes)
		if noisy != "" {
			return fault.Setting("emulator", "the simulator is noisy: at one point, %s changes with the seed", noisy).
				WithFix("Use an emulator, which averages the noise, or `sampler: {method: abc}`.")
		}
		return err
	})
}

// Direct calls use with the simulator as a model of the needed observables over
// the system's Space. It fails if the simulator's files are edited meanwhile.
func (s *Simulator) Direct(ctx context.Context, use func(calibrate.Model) error) error {
	return s.Campaign.Watch(func() error {
		return s.open(ctx, func(d *simulator.Direct) error {
			model, err := s.interpolated(ctx, d)
			if err == nil {
				err = use(model)
			}
			if failed, all := d.Failures(); failed > 0 && err == nil && s.Campaign.Log != nil {
				s.Campaign.Log.Warn(fmt.Sprintf("%d of %d calls of the simulator failed; the posterior is zero wherever it fails", failed, all))
			}
			return err
		})
	})
}

// interpolated returns the model with the error of reading its curves off their grids.
func (s *Simulator) interpolated(ctx context.Context, d *simulator.Direct) (calibrate.Model, error) {
	model := s.model(ctx, d)
	if d.Differentiable() || curve.Find(model.Observables) == nil {
		return model, nil
	}
	probes, err := s.Probes(ctx)
	if err == nil {
		model.InterpolationError, err = d.InterpolationError(ctx, probes)
	}
	return model, err
}

func (s *Simulator) model(ctx context.Context, d *simulator.Direct) calibrate.Model {
	model := calibrate.Model{Parameters: s.Space().Names(), Observables: s.Campaign.Setup.Needed}
	complete, jacobian := func(points *mat.Dense) *mat.Dense { return points }, d.Jacobian
	if names := model.Parameters; len(names) < len(s.Parameters) {
		complete = func(points *mat.Dense) *mat.Dense { return s.Complete(names, points) }
		jacobian = func(dst, jacobian, points *mat.Dense) { s.jacobianOfVaried(d, dst, jacobian, complete(points)) }
	}
	model.Simulate = func(dst, points *mat.Dense, seeds []uint64) error {
		return d.Evaluate(ctx, dst, complete(points), seeds)
	}
	model.Predict = func(dst, points *mat.Dense) error { return model.Simulate(dst, points, nil) }
	if d.Differentiable() {
		model.Jacobian = jacobian
	}
	return model
}

// jacobianOfVaried leaves out the derivatives by the parameters that have no range.
func (s *Simulator) jacobianOfVaried(d *simulator.Direct, dst, jacobian, points *mat.Dense) {
	n, observables := dst.Dims()
	full := mat.NewDense(n, observables*len(s.Parameters), nil)
	d.Jacobian(dst, full, points)
	for i := range n {
		kept := jacobian.RawRowView(i)[:0]
		for k, derivative := range full.RawRowView(i) {
			if s.Parameters[k%len(s.Parameters)].Range != nil {
				kept = append(kept, derivative)
			}
		}
	}
}
