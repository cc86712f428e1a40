package simulator

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/simulator/internal/process"
)

// hopelessRuns is how many runs must fail, with none good, before a simulator is
// taken to be broken and not just undefined in much of the prior.
const hopelessRuns = 100

// Direct calls a cheap simulator for a sampler, in batches, and keeps no run. A
// batch has a point in each row, and its result the observables of [Setup.Needed].
// Its methods are safe for concurrent use.
type Direct struct {
	simulator Simulator
	needed    []string
	retries   int
	points    []curve.Points // the curves among the needed observables
	formulas  []term         // of the needed observables, if the model is formulas
	turns     chan struct{}  // one for each run in progress

	good, failed atomic.Int64
	rows         *RowCheck
}

// OpenDirect opens a simulator for direct calls.
func OpenDirect(ctx context.Context, config Config, setup Setup) (*Direct, error) {
	if config.Replicates > 1 {
		return nil, fault.Setting("simulator.replicates", "applies only to the runs that train an emulator")
	}
	if config.Formula != nil && config.Check() == nil {
		config.X = nil // a formula is exact at any x
	}
	opened, err := Open(ctx, config, setup)
	if err != nil {
		return nil, err
	}
	d := &Direct{simulator: opened, needed: setup.Needed, points: curve.Find(setup.Needed), retries: config.Retries, turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
	d.rows = config.RowCheck("simulator", setup.Needed)
	if f, ok := opened.(*formulas); ok {
		if _, interpolated := firstAbsent(setup.Needed, f.names); !interpolated {
			places := placesOf(f.names)
			d.formulas = lists.Map(setup.Needed, func(name string) term { return f.terms[places[name]] })
		}
	}
	return d, nil
}

// Close ends the simulator's processes.
func (d *Direct) Close() error { return d.simulator.Close() }

// Failures returns how many runs have failed, out of how many.
func (d *Direct) Failures() (failed, all int) {
	return int(d.failed.Load()), int(d.failed.Load() + d.good.Load())
}

// Evaluate fills a row of dst for each point, with NaN if its run fails. Each
// point has its entry of seeds; if seeds is nil, all share one.
func (d *Direct) Evaluate(ctx context.Context, dst, points *mat.Dense, seeds []uint64) error {
	n, _ := points.Dims()
	if d.formulas != nil {
		evaluate(dst, nil, d.formulas, points)
		return nil
	}
	return parallel.Try(ctx, n, func(i int) error {
		var seed uint64
		if seeds != nil {
			seed = seeds[i]
		}
		return d.run(ctx, dst.RawRowView(i), points.RawRowView(i), Seed(seed, 0))
	})
}

func (d *Direct) run(ctx context.Context, row, point []float64, seed uint64) error {
	d.turns <- struct{}{}
	defer func() { <-d.turns }()
	for attempt := 0; ; attempt++ {
		output, err := d.simulator.Run(ctx, point, seed)
		if err == nil {
			err = d.pick(row, nil, output)
		}
		if err == nil {
			d.good.Add(1)
			return d.rows.Add(output)
		}
		if _, failed := errors.AsType[*Failure](err); !failed {
			return err
		}
		if attempt < d.retries {
			continue
		}
		if d.failed.Add(1) >= hopelessRuns && d.good.Load() == 0 {
			return fmt.Errorf("the first %d runs all failed. In the last, %w%s", hopelessRuns, err, process.Printed(output.Log))
		}
		for j := range row {
			row[j] = math.NaN()
		}
		return nil
	}
}

// pick fills row with the needed observables and bias, unless it is nil, with the
// error of those that are interpolated.
func (d *Direct) pick(row, bias []float64, output Output) error {
	found := make([]bool, len(row))
	if d.points != nil {
		output = output.Compact(d.needed)
	}
	for _, p := range d.points {
		i := slices.IndexFunc(output.Curves, func(c Curve) bool { return c.Name == p.Group })
		if i < 0 {
			continue
		}
		if err := output.Curves[i].Reaches(p.X); err != nil {
			return failuref("%v", err)
		}
		at, errs := output.Curves[i].Resample(p.X)
		for k, j := range p.Places {
			if row[j], found[j] = at.Values[k], true; bias != nil {
				bias[j] = errs[k]
			}
		}
	}
	places := placesOf(output.Names)
	for j, name := range d.needed {
		if k, ok := places[name]; ok {
			row[j] = output.Values[k]
		} else if !found[j] {
			return failuref("it gave no value for %s", name)
		}
	}
	return nil
}

// InterpolationError returns, for each needed observable, the root mean square
// error of interpolating to it at those of the points where the simulator runs. It
// is nil if nothing is interpolated.
func (d *Direct) InterpolationError(ctx context.Context, points *mat.Dense) ([]float64, error) {
	if d.formulas != nil || d.points == nil {
		return nil, nil
	}
	sum, good := make([]float64, len(d.needed)), 0.0
	for i := range points.RawMatrix().Rows {
		row, bias := make([]float64, len(sum)), make([]float64, len(sum))
		output, err := d.simulator.Run(ctx, points.RawRowView(i), Seed(uint64(i), 0))
		if _, failed := errors.AsType[*Failure](err); err != nil && !failed {
			return nil, err
		} else if !failed && d.pick(row, bias, output) == nil {
			floats.Mul(bias, bias)
			floats.Add(sum, bias)
			good++
		}
	}
	if floats.Max(sum) == 0 {
		return nil, nil
	}
	return lists.Map(sum, func(s float64) float64 { return math.Sqrt(s / good) }), nil
}

// Differentiable reports whether [Direct.Jacobian] may be called.
func (d *Direct) Differentiable() bool { return d.formulas != nil }

// Jacobian is [Direct.Evaluate] that also fills a row of jacobian for each point:
// with D parameters, column j·D + p is the derivative of observable j by parameter p.
func (d *Direct) Jacobian(dst, jacobian, points *mat.Dense) {
	evaluate(dst, jacobian, d.formulas, points)
}

// Noisy names an observable that changes with the seed at one of the points, or
// returns "". It fails if the simulator runs at none of them.
func (d *Direct) Noisy(ctx context.Context, points *mat.Dense) (string, error) {
	const probes = 3 // counts can agree by chance at one point, and hardly at three
	if d.formulas != nil {
		return "", nil
	}
	n, _ := points.Dims()
	first, second := make([]float64, len(d.needed)), make([]float64, len(d.needed))
	compared := 0
	for i := 0; compared < probes && (i < n || compared == 0); i++ {
		point := points.RawRowView(i % n)
		before := d.good.Load()
		for replicate, row := range [][]float64{first, second} {
			if err := d.run(ctx, row, point, Seed(uint64(i), replicate)); err != nil {
				return "", err
			}
		}
		if d.good.Load() > before {
			compared++
		}
		for j, name := range d.needed {
			if math.Abs(first[j]-second[j]) > roundingNoise*math.Abs(first[j]) {
				return name, nil
			}
		}
	}
	return "", nil
}

// roundingNoise is the relative difference that sums taken by threads in another
// order can make.
const roundingNoise = 1e-10
