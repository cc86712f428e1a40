package emulator

import (
	"slices"
	"sync"

	"github.com/emucal/emucal/internal/network"
)

// curveNetwork emulates one curve by a network f of the inputs and the coordinate x.
//
// Whatever the inputs, the network's curve follows from its values at k nodes by one
// linear map (empirical interpolation: Barrault, Maday, Nguyen and Patera 2004). The
// components are the Haar coefficients of those values, in which an error that is correlated
// along x, and varies in size along it, is nearly independent. Coefficient c has the variance
//
//	(Flat[l] + Steep[l]·s_c) · (AtRuns + (1 − AtRuns)·g),
//
// where l is its level, s_c sums the squared steps of the predicted curve under it, and
// g measures the distance from the runs. So the error follows the feature as that moves.
type curveNetwork struct {
	Group   string          `json:"group"`
	Weights network.Network `json:"weights"`
	// Nodes are the x of the nodes, ascending, within [0, 1].
	Nodes []float64 `json:"nodes"`
	Flat  []float64 `json:"flat"`
	Steep []float64 `json:"steep"`
	// AtRuns is the share of the cross-validated error that is left at the runs themselves.
	AtRuns float64 `json:"at_runs"`

	haar haar
}

// appendSample appends what a network sees: x, the inputs u and their products with x, all centred.
// With the products one unit can be a front of any place and width. An input's scale sets the prior
// on its weights, and curves vary faster along x than along the parameters.
func appendSample(samples, u []float64, x float64) []float64 {
	x = 2*x - 1
	samples = append(samples, 4*x)
	for _, v := range u {
		samples = append(samples, 2*v-1, (v-0.5)*x)
	}
	return samples
}

// samplesAlong returns the samples of one point at several x, in the memory of dst.
func samplesAlong(dst, u, xs []float64) []float64 {
	dst = dst[:0]
	for _, x := range xs {
		dst = appendSample(dst, u, x)
	}
	return dst
}

type curveScratch struct {
	pass                                    network.Pass
	samples, slopes, steps, sums, variances []float64
}

var curveScratches = sync.Pool{New: func() any { return new(curveScratch) }}

// pointMoments is one row of [Moments], from the first component of a curve on.
type pointMoments struct{ mean, variance, meanGrad, varianceGrad []float64 }

// predict fills the fields of dst that are not nil at the inputs u, given g and its gradient there.
func (c *curveNetwork) predict(dst pointMoments, u []float64, g float64, gradient []float64) {
	s := curveScratches.Get().(*curveScratch)
	defer curveScratches.Put(s)
	k, d := len(c.Nodes), len(u)
	for _, buffer := range []*[]float64{&s.slopes, &s.steps, &s.sums, &s.variances} {
		*buffer = slices.Grow((*buffer)[:0], k)[:k]
	}
	s.samples = samplesAlong(s.samples, u, c.Nodes)
	c.Weights.Forward(&s.pass, s.samples)
	f, distant := s.pass.Values, c.AtRuns+(1-c.AtRuns)*g
	if dst.variance != nil || dst.varianceGrad != nil {
		c.steepness(s.sums, s.steps, f)
		for i, steepness := range s.sums {
			l := c.haar.level(i)
			if s.variances[i] = c.Flat[l] + c.Steep[l]*steepness; dst.variance != nil {
				dst.variance[i] = s.variances[i] * distant
			}
		}
	}
	if dst.meanGrad != nil || dst.varianceGrad != nil {
		c.Weights.Backward(&s.pass)
		for a := range d {
			for i, x := range c.Nodes {
				s.slopes[i] = 2*c.Weights.Slope(&s.pass, i, 1+2*a) + (2*x-1)*c.Weights.Slope(&s.pass, i, 2+2*a)
			}
			if dst.varianceGrad != nil {
				for i := 1; i < k; i++ {
					s.steps[i] = 2 * (f[i] - f[i-1]) * (s.slopes[i] - s.slopes[i-1])
				}
				c.haar.sums(s.sums, s.steps)
				for i, change := range s.sums {
					dst.varianceGrad[i*d+a] = c.Steep[c.haar.level(i)]*change*distant + s.variances[i]*(1-c.AtRuns)*gradient[a]
				}
			}
			if dst.meanGrad != nil {
				c.haar.transform(dst.meanGrad[a:], d, s.slopes)
			}
		}
	}
	if dst.mean != nil {
		c.haar.transform(dst.mean, 1, f)
	}
}

// steepness stores s_c for the values f at the nodes.
func (c *curveNetwork) steepness(dst, scratch, f []float64) {
	for i := 1; i < len(f); i++ {
		scratch[i] = (f[i] - f[i-1]) * (f[i] - f[i-1])
	}
	c.haar.sums(dst, scratch)
}
