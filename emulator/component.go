package emulator

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
)

// trained is one component's process.
type trained struct {
	Component
	process *gp.GP
	// The leave-one-out predictions, where they were needed.
	mean, variance []float64
	// unexplained is their mean squared error beyond declared noise, and signal
	// the scores' variance beyond it.
	unexplained, signal float64
}

// accurateFit returns the settings of a fit outside the textbook preset. The
// prior's median grows with √d, as distances between runs do.
func accurateFit(d int) gp.Options {
	length := 0.6 * math.Sqrt(float64(d))
	return gp.Options{
		Lengths: gp.Interval{Low: 0.02, High: 200}, Noise: gp.Interval{Low: 1e-8, High: 10},
		LengthPrior: &gp.LogNormal{Median: length, LogSD: 1.25},
		Start:       &gp.Hyperparameters{Amplitude: 1, Lengths: slices.Repeat([]float64{length / 2}, d), Noise: 0.05, Trend: 0.3},
		Tolerance:   0.1, Iterations: 50,
	}
}

// roughKernel and roughFit serve the fits that only inform other choices.
var roughKernel = gp.Matern52

func roughFit(d int) gp.Options {
	o := accurateFit(d)
	o.Kernel, o.Linear, o.Tolerance = roughKernel, true, 0.5
	return o
}

// cubicReach is the length at which the cubic correlation has about the
// curvature that a radial kernel has at unit length: √12.
const cubicReach = 3.5

// Without a prior, the likelihood of a component that seems to be mostly noise
// often has a higher peak at short lengths, so such a fit is started again there.
const mostlyNoise = 0.5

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

// trainComponent fits and conditions one process. learned counts the parameters
// of its inputs that were fitted to the same runs.
func trainComponent(ctx context.Context, data gp.Data, o Options, learned int) (*trained, error) {
	_, d := data.X.Dims()
	options := gp.Options{Start: &gp.Hyperparameters{Amplitude: 1, Lengths: slices.Repeat([]float64{1}, d), Noise: 0.01, Trend: 1}}
	if !o.textbook() {
		options = accurateFit(d)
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
		return nil, err
	}
	const negligibleTrend = 1e-3 // of the scores' variance
	if o.Mean == "" && fit.Trend < negligibleTrend {
		fit.Trend = 0
	}
	t := &trained{Component: Component{Kernel: kernel.Name(), Fitted: fit, Inflation: 1}}
	// Hyperparameters from a subset of the runs may leave too little noise to factorise them all.
	for range 8 {
		if t.process, err = gp.New(kernel, data, t.Hyperparameters); !errors.Is(err, gp.ErrSingular) {
			break
		}
		t.Noise *= 10
	}
	if err == nil && !o.textbook() {
		t.crossValidate(data, d+3+learned)
	}
	return t, err
}

// fitKernel fits the kernel of the options or, if there is none, returns the
// most probable of the radial kernels. It starts in the middle, at Matérn 5/2,
// and tries the rougher one only if the smoother one is no better.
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

// crossValidate scores the process on leave-one-out predictions, and finds the
// inflation of its variance under which their standardised residuals have unit
// variance. Those residuals flatter it, since its parameters were fitted to the same runs.
func (t *trained) crossValidate(data gp.Data, parameters int) {
	t.mean, t.variance = t.process.LeaveOneOut()
	noise := data.Noise
	if noise == nil {
		noise = make([]float64, len(data.Y))
	}
	// Each run counts by its precision, so that the noisy ones do not drown the others.
	var weights, excess, claimed float64
	for i, y := range data.Y {
		residual, total := y-t.mean[i], t.variance[i]+noise[i]
		weight := 1 / (total + 1e-3)
		weights += weight
		t.unexplained += weight * (residual*residual - noise[i])
		t.signal += weight * ((y-t.Mean)*(y-t.Mean) - noise[i])
		excess += (residual*residual - noise[i]) * t.variance[i] / (total * total)
		claimed += t.variance[i] * t.variance[i] / (total * total)
	}
	t.unexplained, t.signal = max(0, t.unexplained/weights), t.signal/weights
	// A prior worth a few runs holds the ratio near one where noise hides it.
	const priorRuns = 4
	t.Inflation = max(0.5, (excess+priorRuns)/(claimed+priorRuns)) * optimism(parameters, len(data.Y))
}

// optimism is Akaike's factor (n + p)/(n − p), by which the squared error on new
// runs exceeds that on the n runs to which p parameters were fitted. Priors and
// bounds keep the effective p from coming near n.
func optimism(parameters, runs int) float64 {
	n := float64(runs)
	p := min(float64(parameters), n/4)
	return (n + p) / (n - p)
}
