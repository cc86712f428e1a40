// Package density estimates the smooth density of draws on the unit interval or
// the unit square, from which come the credible contours.
//
// Draws are binned linearly and smoothed with the linear boundary kernel of
// Jones (1993), which is unbiased to first order at the edges, where a plain
// kernel would lose half of the density. The cost is linear in the draws.
package density

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Sample holds draws of one variable. Those outside [0, 1] count towards the
// total probability but are not seen.
type Sample struct {
	values    []float64
	sd        float64
	scale     float64 // the standard deviation of the narrowest peak
	effective float64
	low, high float64 // hard bounds, within [0, 1]
}

// NewSample keeps values, which are worth ess independent draws. An ess of zero
// means that they are independent.
func NewSample(values []float64, ess float64) Sample {
	s := Sample{values: values, effective: float64(len(values)), high: 1}
	if ess >= 1 {
		s.effective = min(ess, s.effective)
	}
	if len(values) < 2 {
		return s
	}
	// The densest fifth of a normal distribution is 0.507 sd wide. Going by that
	// keeps separate modes, and peaks with long tails, from being smeared. The
	// narrowest of many windows is too narrow by chance, hence the allowance.
	const densestFifth = 0.507
	allowance := 1 + 6/math.Sqrt(float64(len(values)))
	sorted, fifth := slices.Sorted(slices.Values(values)), max(1, len(values)/5)
	s.sd = stat.StdDev(values, nil)
	s.scale = s.sd
	for i := range len(sorted) - fifth {
		s.scale = min(s.scale, allowance*(sorted[i+fifth]-sorted[i])/densestFifth)
	}
	return s
}

// Within declares that no draw can lie outside [low, high]. The edges of the
// unit interval are always treated as such bounds.
func (s Sample) Within(low, high float64) Sample {
	if low > 0 {
		s.low = low
	}
	if high < 1 {
		s.high = high
	}
	return s
}

// At interpolates a curve at u. It is zero outside [0, 1].
func At(curve []float64, u float64) float64 {
	const rounding = 1e-9
	if i, t, ok := locate(min(1, max(0, u)), len(curve)); ok && u > -rounding && u < 1+rounding {
		return (1-t)*curve[i] + t*curve[i+1]
	}
	return 0
}

// Curve returns the density at n evenly spaced nodes from 0 to 1.
func (s Sample) Curve(n int) []float64 {
	counts := make([]float64, n)
	for _, v := range s.values {
		if i, t, ok := locate(v, n); ok {
			counts[i] += 1 - t
			counts[i+1] += t
		}
	}
	// The normal reference rule.
	kernels := s.kernels(n, 1.06*math.Pow(s.effective, -1.0/5))
	curve := make([]float64, n)
	for i, k := range kernels {
		curve[i] = max(0, floats.Dot(k.weights, counts[k.from:k.from+len(k.weights)])) / float64(max(1, len(s.values)))
	}
	return curve
}

// locate returns the node below v and how far v lies towards the next.
func locate(v float64, n int) (node int, fraction float64, inside bool) {
	if !(v >= 0 && v <= 1) {
		return 0, 0, false
	}
	position := v * float64(n-1)
	node = min(int(position), n-2)
	return node, position - float64(node), true
}

// kernel turns the counts at nodes from, from+1, … into the density at one node.
type kernel struct {
	from    int
	weights []float64
}

// kernels returns each node's kernel K(u)·(a₂ − a₁u)/(a₀a₂ − a₁²), where K is
// Gaussian and aₖ = ∫ uᵏ K(u) du over the part that lies within the bounds.
// The bandwidth is in units of the sample's scale.
func (s Sample) kernels(n int, bandwidth float64) []kernel {
	const (
		reach     = 3    // bandwidths beyond which the kernel is dropped
		narrowest = 0.65 // in nodes; a narrower kernel would show the grid
	)
	width := bandwidth * s.scale * float64(n-1)
	if !(width > narrowest) {
		width = narrowest
	}
	radius := int(min(math.Ceil(reach*width), float64(n)))
	gauss := make([]float64, 2*radius+1)
	for i := range gauss {
		u := float64(i-radius) / width
		gauss[i] = math.Exp(-u * u / 2)
	}
	kernels := make([]kernel, n)
	first := max(0, min(n-2, int(math.Round(s.low*float64(n-1)))))
	last := max(first+1, int(math.Round(s.high*float64(n-1))))
	for i := first; i <= last; i++ {
		from, to := max(first, i-radius), min(last, i+radius)
		weights := slices.Clone(gauss[from-i+radius : to-i+radius+1])
		var a0, a1, a2 float64
		for j, w := range weights {
			if from+j == first || from+j == last {
				w /= 2 // an end node collects draws from one side only
			}
			u := float64(from + j - i)
			a0, a1, a2 = a0+w, a1+w*u, a2+w*u*u
		}
		for j := range weights {
			weights[j] *= float64(n-1) * (a2 - a1*float64(from+j-i)) / (a0*a2 - a1*a1)
		}
		kernels[i] = kernel{from, weights}
	}
	return kernels
}
