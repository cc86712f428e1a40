package pipeline

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/simulator"
)

// probePoints is how many points are at hand for finding out whether a simulator
// is noisy. The first few at which it runs decide.
const probePoints = 50

func (s *System) probes() *mat.Dense {
	space := s.Space()
	return s.simulatorPoints(space.FromUnit(design.RandomLatinHypercube(probePoints, len(space), rng.New(s.results.Workflow.Seed, "probes"))))
}

// checkDirect refuses a noisy simulator where the sampler would take its noise
// for the shape of the likelihood.
func (s *System) checkDirect(ctx context.Context) (err error) {
	setup, err := s.setup()
	if err != nil {
		return err
	}
	d, err := simulator.OpenDirect(ctx, *s.Simulator, setup)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if s.results.Workflow.Sampler.Method == "abc" {
		return nil
	}
	noisy, err := d.Noisy(ctx, s.probes())
	if noisy != "" {
		return fault.Setting("emulator", "the simulator is noisy: at one point, %s changes with the seed", noisy).
			WithFix("Use an emulator, which averages the noise, or `sampler: {method: abc}`.")
	}
	return err
}

// direct opens the simulator for a calibration without an emulator. The model
// takes the parameters of s.Space() and predicts the given observables.
func (s *System) direct(ctx context.Context, observables []string) (model calibrate.Model, stop func() error, err error) {
	setup := simulator.Setup{Dir: s.results.Workflow.Dir(), Parameters: s.Names(), Needed: observables, Emucal: s.results.Emucal}
	d, err := simulator.OpenDirect(ctx, *s.Simulator, setup)
	if err != nil {
		return model, nil, s.Locate(err)
	}
	model = calibrate.Model{Parameters: s.Space().Names(), Observables: observables}
	complete, jacobian := s.simulatorPoints, s.jacobianWithConstants(d)
	if len(model.Parameters) == len(s.Parameters) {
		complete, jacobian = func(points *mat.Dense) *mat.Dense { return points }, d.Jacobian
	}
	model.Simulate = func(dst, points *mat.Dense, seeds []uint64) error {
		return d.Evaluate(ctx, dst, complete(points), seeds)
	}
	model.Predict = func(dst, points *mat.Dense) error { return d.Evaluate(ctx, dst, complete(points), nil) }
	if d.Differentiable() {
		model.Jacobian = jacobian
	}
	s.called = d
	return model, d.Close, nil
}

// warnOfFailedCalls says how much of the sampling was cut off by failed runs.
func (r *run) warnOfFailedCalls(log *zap.Logger) {
	for _, s := range r.Systems {
		if s.called == nil {
			continue
		}
		if failed, all := s.called.Failures(); failed > 0 {
			log.Warn(fmt.Sprintf("%d of %d calls of the simulator failed; the posterior is zero wherever it fails", failed, all))
		}
	}
}

// jacobianWithConstants leaves out the derivatives by the parameters that have no range.
func (s *System) jacobianWithConstants(d *simulator.Direct) func(dst, jacobian, points *mat.Dense) {
	return func(dst, jacobian, points *mat.Dense) {
		n, observables := dst.Dims()
		full := mat.NewDense(n, observables*len(s.Parameters), nil)
		d.Jacobian(dst, full, s.simulatorPoints(points))
		for i := range n {
			kept := jacobian.RawRowView(i)[:0]
			for k, derivative := range full.RawRowView(i) {
				if s.Parameters[k%len(s.Parameters)].Range != nil {
					kept = append(kept, derivative)
				}
			}
		}
	}
}
