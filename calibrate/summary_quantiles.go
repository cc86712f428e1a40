package calibrate

import (
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/numeric"
)

// The knots of [Quantiles] lie at normal scores from −3.2 to 3.2.
const quantileKnots, knotSpacing = 65, 0.1

// Quantiles describe the distribution of one number, so that an interval of any level
// can be drawn without the draws. Knot i is the quantile at the probability Φ(zᵢ). Between
// knots the quantile is linear in z, which is exact for a normal distribution.
type Quantiles [quantileKnots]float64

// WidestLevel is the level of the widest central interval that [Quantiles] hold.
const WidestLevel = 0.998

// knotProbability is Φ(z) at a knot, or between two.
func knotProbability(place float64) float64 {
	return distuv.UnitNormal.CDF((place - quantileKnots/2) * knotSpacing)
}

// NewQuantiles describes sorted, equally weighted draws, of which there is at least one.
func NewQuantiles(sorted []float64) *Quantiles {
	var q Quantiles
	for i := range q {
		q[i] = numeric.Quantile(sorted, knotProbability(float64(i)))
	}
	return &q
}

// QuantilesAt returns the quantiles that have these [Quantiles.Knots], or nil if there are none.
func QuantilesAt(knots []float64) *Quantiles {
	if len(knots) != quantileKnots {
		return nil
	}
	return (*Quantiles)(knots)
}

// Knots returns the knots as a list, which is empty if q is nil.
func (q *Quantiles) Knots() []float64 {
	if q == nil {
		return nil
	}
	return q[:]
}

// At returns the quantile at the probability p.
func (q *Quantiles) At(p float64) float64 {
	return numeric.OrderStatistic(q[:], distuv.UnitNormal.Quantile(p)/knotSpacing+quantileKnots/2)
}

// Band returns the median and the central 90% interval.
func (q *Quantiles) Band() Band {
	return Band{Q05: q.At(0.05), Median: q.At(0.5), Q95: q.At(0.95), Quantiles: q}
}

// below returns the probability of a value below x.
func (q *Quantiles) below(x float64) float64 {
	switch i, _ := slices.BinarySearch(q[:], x); i {
	case 0:
		return 0
	case quantileKnots:
		return 1
	default:
		return knotProbability(float64(i) - (q[i]-x)/(q[i]-q[i-1]))
	}
}

// Mix returns the mixture of distributions, with weights that sum to 1. It inverts Σ wₖ Fₖ(x) by bisection.
func Mix(weights []float64, parts []*Quantiles) *Quantiles {
	const halvings = 60
	var mixed Quantiles
	for i := range mixed {
		// The mixture's quantile lies between those of its parts.
		low, high, p := parts[0][i], parts[0][i], knotProbability(float64(i))
		for _, q := range parts {
			low, high = min(low, q[i]), max(high, q[i])
		}
		for range halvings {
			middle, below := (low+high)/2, 0.0
			for k, q := range parts {
				below += weights[k] * q.below(middle)
			}
			if below <= p {
				low = middle
			} else {
				high = middle
			}
		}
		mixed[i] = low
	}
	return &mixed
}
