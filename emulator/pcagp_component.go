package emulator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/parallel"
)

// componentGP is one component's process.
type componentGP struct {
	Component
	process *gp.GP
	// The leave-one-out predictions, where they were needed.
	mean, variance []float64
	// unexplained is their mean squared error beyond declared noise, and signal
	// the scores' variance beyond it.
	unexplained, signal float64
}

// cubicReach is the length at which the cubic correlation has about the
// curvature that a radial kernel has at unit length: √12.
const cubicReach = 3.5

// fitter is gp.Fit, which tests replace to see a failure handled.
var fitter = gp.Fit

// data returns component c at the inputs x.
func (a arrays) data(x *mat.Dense, c int) gp.Data {
	data := gp.Data{X: x, Y: mat.Col(nil, c, a.scores)}
	if a.scoreNoise != nil {
		data.Noise = mat.Col(nil, c, a.scoreNoise)
	}
	return data
}

// condition makes the processes of components that are already fitted, for these scores at the inputs x.
func (a arrays) condition(x *mat.Dense, fitted []Component) ([]*componentGP, error) {
	components := make([]*componentGP, len(fitted))
	return components, parallel.Try(context.Background(), len(fitted), func(c int) (err error) {
		t, kernel := &componentGP{Component: fitted[c]}, gp.KernelNamed(fitted[c].Kernel)
		if components[c] = t; kernel == nil {
			return fmt.Errorf("emulator: the record has the unknown kernel %q", t.Kernel)
		}
		t.process, err = gp.New(kernel, a.data(x, t.Index), t.Hyperparameters)
		return err
	})
}

// trainComponent fits, conditions and scores one process. learned counts the parameters
// of its inputs that were fitted to the same runs.
func trainComponent(ctx context.Context, data gp.Data, o Options, learned int) (*componentGP, error) {
	t, parameters, err := fitComponent(ctx, data, o, defaultFit)
	if err == nil && !o.textbook() {
		t.crossValidate(data, parameters+learned)
	}
	return t, err
}

// fitComponent fits and conditions one process, with the given settings outside the textbook preset.
func fitComponent(ctx context.Context, data gp.Data, o Options, settings func(n, d int) gp.Options) (_ *componentGP, parameters int, _ error) {
	n, d := data.X.Dims()
	options := gp.Options{Start: &gp.Hyperparameters{Amplitude: 1, Lengths: slices.Repeat([]float64{1}, d), Noise: 0.01, Trend: 1}}
	if !o.textbook() {
		options = settings(n, d)
	}
	options.Kernel, options.Linear = gp.KernelNamed(o.Kernel), o.Mean != "constant"
	if options.Kernel == gp.Cubic {
		options.Start.Lengths = slices.Repeat([]float64{cubicReach * options.Start.Lengths[0]}, d)
		if options.LengthPrior != nil {
			options.LengthPrior.Median *= cubicReach
		}
	}
	kernel, fit, err := fitKernel(ctx, data, options)
	if err != nil {
		return nil, 0, err
	}
	parameters = d + 3
	if options.Kernel = kernel; !o.textbook() && simplify(ctx, data, options, &fit) {
		parameters = 1
	}
	if o.Mean == "" && fit.Trend < negligibleTrend {
		fit.Trend = 0
	}
	t := &componentGP{Component: Component{Kernel: kernel.Name(), Fitted: fit, Inflation: 1}}
	// Hyperparameters from a subset of the runs may leave too little noise to factorise them all.
	for range 8 {
		if t.process, err = gp.New(kernel, data, t.Hyperparameters); !errors.Is(err, gp.ErrSingular) {
			break
		}
		t.Noise *= 10
	}
	return t, parameters, err
}

// fitKernel fits the kernel of the options or, if there is none, returns the
// most probable of the radial kernels. It starts at Matérn 5/2, and tries
// Matérn 3/2 only if the squared exponential is no better.
func fitKernel(ctx context.Context, data gp.Data, options gp.Options) (gp.Kernel, gp.Fitted, error) {
	if options.Kernel != nil {
		fit, err := fitter(ctx, data, options)
		if err == nil && options.LengthPrior == nil && fit.Noise > mostlyNoise {
			start := *options.Start
			start.Lengths, start.Noise = floats.ScaleTo(make([]float64, len(start.Lengths)), 0.25, start.Lengths), 1e-2
			options.Start = &start
			if other, err := fitter(ctx, data, options); err == nil && other.Objective > fit.Objective {
				fit = other
			}
		}
		return options.Kernel, fit, err
	}
	options.Kernel = gp.Matern52
	middle, err := fitter(ctx, data, options)
	if err != nil {
		return nil, middle, err
	}
	// The ratios of lengths give the kernels a like curvature at short range.
	for _, other := range []struct {
		kernel gp.Kernel
		ratio  float64
	}{{gp.SquaredExponential, 0.6}, {gp.Matern32, 1.5}} {
		start := middle.Hyperparameters
		start.Lengths = floats.ScaleTo(make([]float64, len(start.Lengths)), other.ratio, start.Lengths)
		options.Kernel, options.Start = other.kernel, &start
		if fit, err := fitter(ctx, data, options); err == nil && fit.Objective > middle.Objective {
			return other.kernel, fit, nil
		}
	}
	return gp.Matern52, middle, ctx.Err()
}

// simplify removes each term of a fit that gains no more than chance would: the
// process beside a linear mean, and scatter beside declared noise. It reports
// whether the process is gone.
func simplify(ctx context.Context, data gp.Data, options gp.Options, fit *gp.Fitted) (linearOnly bool) {
	none := gp.Interval{Low: options.Noise.Low, High: options.Noise.Low}
	suffices := func(simpler gp.Options) bool {
		simpler.Start = &fit.Hyperparameters
		other, err := fitter(ctx, data, simpler)
		if err != nil || other.Objective+chanceGain < fit.Objective {
			return false
		}
		*fit, options = other, simpler
		return true
	}
	if fit.Trend > fit.Amplitude {
		simpler := options
		simpler.Amplitude = none
		linearOnly = suffices(simpler)
	}
	if data.Noise != nil && fit.Noise < stat.Mean(data.Noise, nil) {
		simpler := options
		simpler.Noise = none
		suffices(simpler)
	}
	return linearOnly
}

// crossValidate scores the process on leave-one-out predictions, and finds the
// inflation of its variance under which their standardised residuals have unit
// variance. Those residuals flatter it, since its parameters were fitted to the same runs.
func (t *componentGP) crossValidate(data gp.Data, parameters int) {
	t.mean, t.variance = t.process.LeaveOneOut()
	noise := data.Noise
	if noise == nil {
		noise = make([]float64, len(data.Y))
	}
	// Each run counts by its precision, so that the noisy ones do not drown the others.
	var weights, excess, claimed float64
	for i, y := range data.Y {
		residual, total := y-t.mean[i], t.variance[i]+noise[i]
		weight := 1 / (total + weightFloor)
		weights += weight
		t.unexplained += weight * (residual*residual - noise[i])
		t.signal += weight * ((y-t.Mean)*(y-t.Mean) - noise[i])
		excess += (residual*residual - noise[i]) * t.variance[i] / (total * total)
		claimed += t.variance[i] * t.variance[i] / (total * total)
	}
	t.unexplained, t.signal = max(0, t.unexplained/weights), t.signal/weights
	t.Inflation = max(minInflation, (excess+inflationPriorRuns)/(claimed+inflationPriorRuns)) * optimism(parameters, len(data.Y))
}

// optimism is Akaike's factor (n + p)/(n − p), by which the squared error on new
// runs exceeds that on the n runs to which p parameters were fitted.
func optimism(parameters, runs int) float64 {
	n := float64(runs)
	p := min(float64(parameters), maxParameterShare*n)
	return (n + p) / (n - p)
}
