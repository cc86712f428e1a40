package diagnostics

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// directLags is how many lags are summed directly before one FFT for all of
// them is cheaper. A chain that mixes well needs fewer.
const directLags = 64

// ess returns the effective sample size of the mean of split draws.
//
// Taking each walker as a chain gives a precise figure, but misses what a
// population's walkers have in common. The series of population means includes
// that but is noisier, so its figure is used only when it is significantly lower.
func (l Layout) ess(x []float64) float64 {
	if slices.Min(x) == slices.Max(x) {
		return float64(len(x))
	}
	ess, variance := geyer(x, l.steps, l.walkers)
	if l.walkers == 1 || l.Independent {
		return ess
	}
	means := make([]float64, l.halves*l.steps)
	for i := range means {
		means[i] = stat.Mean(x[i*l.walkers:(i+1)*l.walkers], nil)
	}
	essOfMeans, varianceOfMeans := geyer(means, l.steps, 1)
	pooled := essOfMeans * variance / varianceOfMeans
	// An autocorrelation time from E effective values has a relative variance
	// near 10/E (Sokal 1997). A factor of 2.5 is never put down to noise.
	if noise := min(math.Exp(3*math.Sqrt(10/essOfMeans)), 2.5); pooled*noise < ess {
		return pooled
	}
	return ess
}

// geyer returns the effective sample size and the pooled variance of blocks of
// steps × walkers values. The autocorrelation ρ(t) = 1 − (W − γ(t))/var⁺ counts
// the differences between walkers, and is summed in pairs while these are
// positive and falling (Geyer 1992).
func geyer(x []float64, steps, walkers int) (ess, variance float64) {
	n := float64(steps)
	gamma, means := newAutocovariance(x, steps, walkers)
	within := gamma.at(0) * n / (n - 1)
	variance = gamma.at(0) + stat.Variance(means, nil)
	if !(variance > 0) {
		return float64(len(x)), variance
	}
	rho := func(lag int) float64 { return 1 - (within-gamma.at(lag))/variance }

	even, odd := 1.0, rho(1)
	tau, ceiling := -1.0, math.Inf(1)
	for lag := 2; lag < steps-2 && even+odd > 0; lag += 2 {
		ceiling = min(ceiling, even+odd)
		tau += 2 * ceiling
		even, odd = rho(lag), rho(lag+1)
	}
	if even > 0 || even+odd >= 0 {
		tau += even
	}
	size := float64(len(x))
	if steps <= MinSteps {
		tau = max(tau, 1+2*rho(1)) // too short for a single pair
	}
	return size / max(tau, 1/math.Log10(size)), variance
}

// autocovariance is γ(t) averaged over all walkers, computed on demand.
type autocovariance struct {
	centred        []float64
	steps, walkers int
	all            []float64 // every lag, once the FFT has run
}

func newAutocovariance(x []float64, steps, walkers int) (gamma *autocovariance, means []float64) {
	gamma = &autocovariance{centred: slices.Clone(x), steps: steps, walkers: walkers}
	for block := range slices.Chunk(gamma.centred, steps*walkers) {
		mean := make([]float64, walkers)
		for step := range slices.Chunk(block, walkers) {
			floats.Add(mean, step)
		}
		floats.Scale(1/float64(steps), mean)
		for step := range slices.Chunk(block, walkers) {
			floats.Sub(step, mean)
		}
		means = append(means, mean...)
	}
	return gamma, means
}

func (a *autocovariance) at(lag int) float64 {
	if lag >= directLags {
		if a.all == nil {
			a.transform()
		}
		return a.all[lag]
	}
	sum, shift := 0.0, lag*a.walkers
	for block := range slices.Chunk(a.centred, a.steps*a.walkers) {
		sum += floats.Dot(block[shift:], block[:len(block)-shift])
	}
	return sum / float64(len(a.centred))
}

// transform finds every lag from the walkers' summed power spectra.
func (a *autocovariance) transform() {
	size := 1 << bits.Len(uint(2*a.steps-1))
	fft := fourier.NewFFT(size)
	padded := make([]float64, size)
	spectrum, power := make([]complex128, size/2+1), make([]complex128, size/2+1)
	for block := range slices.Chunk(a.centred, a.steps*a.walkers) {
		for w := range a.walkers {
			for t := range a.steps {
				padded[t] = block[t*a.walkers+w]
			}
			for k, c := range fft.Coefficients(spectrum, padded) {
				power[k] += complex(real(c)*real(c)+imag(c)*imag(c), 0)
			}
		}
	}
	a.all = fft.Sequence(padded, power)
	floats.Scale(1/float64(size*len(a.centred)), a.all)
}
