// Package diagnostics measures how far Monte Carlo draws can be trusted. With one
// walker per chain its figures are those of Vehtari et al. (2021), as in ArviZ.
package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/numeric"
)

const (
	// worstRhat stands for an R-hat that is infinite or cannot be computed.
	worstRhat = 100
	// MinSteps is the shortest chain whose halves have a variance.
	MinSteps = 4
	tailMass = 0.05
)

// A Summary says how well one quantity was sampled. If all its draws are equal,
// every figure is undefined, and NaN.
type Summary struct {
	ESS     float64 `json:"ess"`      // bulk effective sample size
	TailESS float64 `json:"tail_ess"` // the lesser of the 5% and 95% quantiles'
	Rhat    float64 `json:"rhat"`     // rank-normalised and split, across populations
	Tau     float64 `json:"tau"`      // integrated autocorrelation time, in draws of one walker
	MCSE    float64 `json:"mcse"`     // Monte Carlo standard error of the mean
}

// A Layout is the shape of the draws once every chain is split in two.
type Layout struct {
	halves, steps, walkers int // steps in one half
	// Independent says that the walkers of a population have nothing more in common than any others.
	Independent bool
	// scores[k] is the normal score of rank 1 + k/2; tied values share half-integer ranks.
	scores []float64
}

// NewLayout describes draws that are stored chain after chain. Within a chain,
// draw t·walkers + w is step t of walker w.
func NewLayout(draws, chains, walkers int) Layout {
	l := Layout{halves: 2 * chains, steps: draws / (chains * walkers) / 2, walkers: walkers}
	n := l.halves * l.steps * l.walkers
	l.scores = make([]float64, max(2*n-1, 0))
	for k := range n {
		const blom = 3.0 / 8
		z := mathext.NormalQuantile((1 + float64(k)/2 - blom) / (float64(n) + 1 - 2*blom))
		l.scores[k], l.scores[2*n-2-k] = z, -z
	}
	return l
}

// split drops the middle step of chains of odd length.
func (l Layout) split(values []float64) []float64 {
	half := l.steps * l.walkers
	kept := make([]float64, 0, l.halves*half)
	for chain := range slices.Chunk(values, 2*len(values)/l.halves) {
		kept = append(append(kept, chain[:half]...), chain[len(chain)-half:]...)
	}
	return kept
}

type ranked struct {
	value float64
	row   int
}

// Diagnose summarises one value per draw.
func (l Layout) Diagnose(values []float64) Summary {
	if 2*l.steps < MinSteps || slices.ContainsFunc(values, numeric.NotFinite) {
		return Summary{Rhat: worstRhat}
	}
	x := l.split(values)
	n := len(x)
	order := make([]ranked, n)
	for i, v := range x {
		order[i] = ranked{v, i}
	}
	slices.SortFunc(order, func(a, b ranked) int { // faster than cmp.Compare, which allows for NaN
		switch {
		case a.value < b.value:
			return -1
		case a.value > b.value:
			return 1
		}
		return 0
	})
	if order[0].value == order[n-1].value {
		nan := math.NaN()
		return Summary{nan, nan, nan, nan, nan}
	}

	series := make([]float64, n)
	l.normalise(series, order)
	d := Summary{Rhat: l.rhat(series), ESS: l.ess(series), TailESS: math.Inf(1)}
	d.Tau = float64(n) / d.ESS
	l.normalise(series, fold(order))
	d.Rhat = max(d.Rhat, l.rhat(series))

	for _, mass := range []float64{tailMass, 1 - tailMass} {
		quantile := order[int(mass*float64(n-1))].value
		for i, v := range x {
			series[i] = 0
			if v <= quantile {
				series[i] = 1
			}
		}
		d.TailESS = min(d.TailESS, l.ess(series))
	}
	d.MCSE = stat.StdDev(values, nil) / math.Sqrt(l.ess(x))
	return d
}

// normalise replaces sorted values by the normal scores of their ranks.
func (l Layout) normalise(dst []float64, order []ranked) {
	for first := 0; first < len(order); {
		last := first
		for last+1 < len(order) && order[last+1].value == order[first].value {
			last++
		}
		for _, tied := range order[first : last+1] {
			dst[tied.row] = l.scores[first+last]
		}
		first = last + 1
	}
}

// fold turns an even number of sorted values into their sorted distances from the median.
func fold(order []ranked) []ranked {
	above := len(order) / 2
	below := above - 1
	median := (order[below].value + order[above].value) / 2
	folded := make([]ranked, len(order))
	for i := range folded {
		if below < 0 || above < len(order) && order[above].value-median < median-order[below].value {
			folded[i] = ranked{order[above].value - median, order[above].row}
			above++
		} else {
			folded[i] = ranked{median - order[below].value, order[below].row}
			below--
		}
	}
	return folded
}

// rhat compares the halves of the populations, each with its walkers pooled:
// R̂² = (n − 1)/n + Var(means)/Mean(variances). With many walkers this is the
// nested R-hat of Margossian et al. (2024). Walkers are never compared.
func (l Layout) rhat(x []float64) float64 {
	n := l.steps * l.walkers
	means, within := make([]float64, l.halves), 0.0
	for h := range means {
		mean, variance := stat.MeanVariance(x[h*n:(h+1)*n], nil)
		means[h], within = mean, within+variance/float64(l.halves)
	}
	between := stat.Variance(means, nil)
	if between == 0 && within <= 0 {
		return 1
	}
	return min(math.Sqrt(float64(n-1)/float64(n)+between/max(within, 0)), worstRhat)
}
