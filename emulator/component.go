package emulator

import (
	"context"
	"errors"
	"math"
	"slices"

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
	length := knob("LM", 0.7) * math.Sqrt(float64(d))
	return gp.Options{
		Lengths: gp.Interval{Low: 0.02, High: 200}, Noise: gp.Interval{Low: 1e-8, High: 10},
		LengthPrior: &gp.LogNormal{Median: length, LogSD: knob("LS", 1.5)},
		Start:       &gp.Hyperparameters{Amplitude: 1, Lengths: slices.Repeat([]float64{length / 2}, d), Noise: 0.05, Trend: 0.3},
		Tolerance:   knob("TOL", 0.1), Iterations: 50,
	}
}

// cubicReach is the length at which the cubic correlation has about the
// curvature that a radial kernel has at unit length: √12.
const cubicReach = 3.5

// fitter is gp.Fit, which tests replace to see a failure handled.
var fitter = gp.Fit

func (r *Reduction) data(x *mat.Dense, c int) gp.Data {
	data := gp.Data{X: x, Y: mat.Col(nil, c, r.scores)}
	if r.scoreNoise != nil {
		data.Noise = mat.Col(nil, c, r.scoreNoise)
	}
	return data
}

func trainComponent(ctx context.Context, data gp.Data, o Options) (*trained, error) {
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
		t.crossValidate(data)
	}
	return t, err
}

// fitKernel fits the kernel of the options or, if there is none, returns the
// most probable of the radial kernels. It starts in the middle, at Matérn 5/2,
// and tries the rougher one only if the smoother one is no better.
func fitKernel(ctx context.Context, data gp.Data, options gp.Options) (gp.Kernel, gp.Fitted, error) {
	if options.Kernel != nil {
		fit, err := fitter(ctx, data, options)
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
		start.Lengths = slices.Clone(start.Lengths)
		for a := range start.Lengths {
			start.Lengths[a] *= other.ratio
		}
		options.Kernel, options.Start = other.kernel, &start
		if fit, err := fitter(ctx, data, options); err == nil && fit.Objective > middle.Objective {
			return other.kernel, fit, nil
		}
	}
	return gp.Matern52, middle, ctx.Err()
}

// crossValidate scores the process on leave-one-out predictions, and finds the
// inflation of its variance under which their standardised residuals have unit
// variance. Those residuals flatter it, since p hyperparameters were fitted to
// the same n runs, by about Akaike's factor (n + p)/(n − p).
func (t *trained) crossValidate(data gp.Data) {
	t.mean, t.variance = t.process.LeaveOneOut()
	n := float64(len(data.Y))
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
	p := min(float64(len(t.Lengths)+2), n/3)
	// A prior worth a few runs holds the ratio near one where noise hides it.
	const priorRuns = 4
	t.Inflation = max(0.5, (excess+priorRuns)/(claimed+priorRuns)) * (n + p) / (n - p)
}
