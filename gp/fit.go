package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/optimise"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// Interval bounds a hyperparameter. The zero value stands for the default.
type Interval struct{ Low, High float64 }

// Options steer [Fit]. The zero value is plain maximum likelihood for the
// squared-exponential kernel with a constant mean.
type Options struct {
	Kernel Kernel
	// Linear adds a linear mean.
	Linear bool
	// Lengths defaults to [0.1, 100]. Amplitude defaults to [10⁻², 10⁴] and Noise
	// to [10⁻⁶, 10], both in units of the sample variance of Y.
	Lengths, Amplitude, Noise Interval
	// LengthPrior, if not nil, is a log-normal prior on each length scale.
	LengthPrior *LogNormal
	// Start, if not nil, is where the search begins, in place of unit lengths,
	// unit amplitude and a noise of 1%.
	Start *Hyperparameters
	// Tolerance is the gain in log likelihood that is not worth another step, and the
	// most that rounding may change it by. It defaults to 10⁻⁵.
	Tolerance float64
	// Iterations caps the gradient evaluations. It defaults to 200.
	Iterations int
}

// LogNormal is the distribution of a number whose logarithm is normal.
type LogNormal struct{ Median, LogSD float64 }

// Fitted is the outcome of [Fit].
type Fitted struct {
	Hyperparameters
	// Objective is the log marginal likelihood plus the log prior, up to the prior's constant.
	Objective  float64       `json:"objective"`
	Iterations int           `json:"iterations"`
	Stop       optimise.Stop `json:"stop"`
}

// The marginal likelihood costs O(n³), while a few thousand runs pin the
// hyperparameters down well. So beyond wholeRuns runs, Fit maximises the summed
// likelihood of at most maxBlocks disjoint random blocks of blockRuns.
const (
	wholeRuns = 1024
	blockRuns = 640
	maxBlocks = 3
)

// Fit returns the hyperparameters that maximise the marginal likelihood times
// the prior. The constant mean is the sample mean.
func Fit(ctx context.Context, data Data, o Options) (Fitted, error) {
	_, d := data.X.Dims()
	mean, variance := stat.MeanVariance(data.Y, nil)
	if !(variance > 0) {
		variance = 1
	}
	tolerance := cmp.Or(o.Tolerance, 1e-5)
	e := &evidence{mean: mean, linear: o.Linear, prior: o.LengthPrior}
	for _, block := range split(data) {
		e.blocks = append(e.blocks, newMixedBlock(cmp.Or(o.Kernel, SquaredExponential), block, tolerance))
	}
	defer func() {
		for _, block := range e.blocks {
			block.release()
		}
	}()

	lengths, amplitude := cmp.Or(o.Lengths, Interval{0.1, 100}), cmp.Or(o.Amplitude, Interval{1e-2, 1e4})
	noise, trend := cmp.Or(o.Noise, Interval{1e-6, 10}), Interval{1e-4, 1e3}
	corner := func(amplitude, length, noise, trend float64) Hyperparameters {
		return Hyperparameters{
			Amplitude: amplitude * variance, Lengths: slices.Repeat([]float64{length}, d), Noise: noise * variance, Trend: trend * variance,
		}
	}
	s := optimise.TrustRegion{
		Value: e.value, Derivatives: e.derivatives,
		Low:       corner(amplitude.Low, lengths.Low, noise.Low, trend.Low).logarithms(),
		High:      corner(amplitude.High, lengths.High, noise.High, trend.High).logarithms(),
		Tolerance: tolerance, Iterations: cmp.Or(o.Iterations, 200),
	}
	x := cmp.Or(o.Start, new(corner(1, 1, 0.01, 1))).logarithms()
	for i := range x {
		x[i] = numeric.Clamp(x[i], s.Low[i], s.High[i])
	}

	value, iterations, stop := s.Minimise(ctx, x)
	if math.IsInf(value, 1) {
		return Fitted{}, ErrSingular
	}
	return Fitted{e.hyperparameters(x), -value, iterations, stop}, ctx.Err()
}

func (h Hyperparameters) logarithms() []float64 {
	x := append([]float64{amplitudeIndex: h.Amplitude, noiseIndex: h.Noise, trendIndex: h.Trend}, h.Lengths...)
	for i := range x {
		x[i] = math.Log(x[i])
	}
	return x
}

func split(data Data) []Data {
	n, d := data.X.Dims()
	if n <= wholeRuns {
		return []Data{data}
	}
	count := min(maxBlocks, (n+blockRuns-1)/blockRuns)
	size, order := min(blockRuns, n/count), rng.New(0, "gp blocks").Perm(n)
	blocks := make([]Data, count)
	for b := range blocks {
		block := Data{X: mat.NewDense(size, d, nil)}
		for row, i := range order[b*size:][:size] {
			block.X.SetRow(row, data.X.RawRowView(i))
			block.Y = append(block.Y, data.Y[i])
			if data.Noise != nil {
				block.Noise = append(block.Noise, data.Noise[i])
			}
		}
		blocks[b] = block
	}
	return blocks
}

// evidence is −ln(marginal likelihood × prior) of the hyperparameters' logarithms.
type evidence struct {
	blocks []*mixedBlock
	mean   float64
	linear bool
	prior  *LogNormal
	pulls  []float64 // of the log lengths from the prior's median, in its sds
}

func (e *evidence) hyperparameters(x []float64) Hyperparameters {
	h := Hyperparameters{Mean: e.mean, Amplitude: math.Exp(x[amplitudeIndex]), Noise: math.Exp(x[noiseIndex])}
	if e.linear {
		h.Trend = math.Exp(x[trendIndex])
	}
	for _, logLength := range x[lengthIndex:] {
		h.Lengths = append(h.Lengths, math.Exp(logLength))
	}
	return h
}

func (e *evidence) value(x []float64) (sum float64) {
	h, values := e.hyperparameters(x), make([]float64, len(e.blocks))
	parallel.Each(len(e.blocks), func(b int) { values[b] = -e.blocks[b].logLikelihood(h) })
	for _, value := range values {
		sum += value
	}
	e.pulls = e.pulls[:0]
	for a := 0; e.prior != nil && a < len(h.Lengths); a++ {
		pull := math.Log(h.Lengths[a]/e.prior.Median) / e.prior.LogSD
		e.pulls = append(e.pulls, pull)
		sum += pull * pull / 2
	}
	return sum
}

func (e *evidence) derivatives(gradient, hessian []float64) {
	for _, block := range e.blocks {
		block.score(gradient, hessian)
	}
	for a, pull := range e.pulls {
		i := lengthIndex + a
		gradient[i] += pull / e.prior.LogSD
		hessian[i*len(gradient)+i] += 1 / (e.prior.LogSD * e.prior.LogSD)
	}
}
