package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
)

const logSqrt2Pi = 0.918938533204672741780329736406

var impossible = math.Inf(-1)

// A point is a position with its log densities.
type point struct {
	X []float64 // the target's coordinates
	Z []float64 // free coordinates, in which every move is made
	// Prior and Like are as the target gives them, and Jacobian is log |dX/dZ|.
	// Like is −Inf wherever the point is rejected, for whatever reason.
	Prior, Like, Jacobian float64

	// Scratch that worker.steer fills: the gradient along Z, and dX/dZ.
	grad, slope []float64
}

func newPoint(dim int) *point {
	values := make([]float64, 2*dim)
	return &point{X: values[:dim:dim], Z: values[dim:]}
}

func (p *point) set(from *point) {
	copy(p.X, from.X)
	copy(p.Z, from.Z)
	p.Prior, p.Like, p.Jacobian = from.Prior, from.Like, from.Jacobian
}

func (p *point) clone() *point {
	c := newPoint(len(p.Z))
	c.set(p)
	return c
}

func cloneAll(points []*point) []*point {
	clones := make([]*point, len(points))
	for i, p := range points {
		clones[i] = p.clone()
	}
	return clones
}

// A level is the density prior × likelihood^Beta, where the log likelihood is above Floor.
type level struct{ Beta, Floor float64 }

func tempered(beta float64) level { return level{beta, impossible} }

var posterior = tempered(1)

// density returns the level's log density in free coordinates.
func (l level) density(p *point) float64 {
	if !(p.Like > l.Floor) {
		return impossible
	}
	return p.Prior + p.Jacobian + l.Beta*p.Like
}

// box maps the prior's bounds to free coordinates. Between two bounds
// x = low + (high − low) Φ(z), so that a parameter that the data leave flat is
// exactly Gaussian in z. Beside one bound, the distance from it is exp z.
type box struct{ low, high []float64 }

// place sets X and Jacobian from Z, and slope if the point has one.
func (b box) place(p *point) {
	p.Jacobian = 0
	// The widths are multiplied up, and one logarithm taken of many.
	widths := 1.0
	for j, z := range p.Z {
		low, high, slope := b.low[j], b.high[j], 1.0
		switch width := high - low; {
		case finite(width):
			// Measuring from the nearer bound keeps both tails precise.
			tail := width * math.Erfc(math.Abs(z)/math.Sqrt2) / 2
			if p.X[j] = low + tail; z > 0 {
				p.X[j] = high - tail
			}
			logDensity := -z*z/2 - logSqrt2Pi
			p.Jacobian += logDensity
			if widths *= width; widths > 1e100 || widths < 1e-100 {
				p.Jacobian, widths = p.Jacobian+math.Log(widths), 1
			}
			if p.slope != nil {
				slope = width * math.Exp(logDensity)
			}
		case finite(low):
			slope = math.Exp(z)
			p.X[j], p.Jacobian = low+slope, p.Jacobian+z
		case finite(high):
			slope = -math.Exp(z)
			p.X[j], p.Jacobian = high+slope, p.Jacobian+z
		default:
			p.X[j] = z
		}
		if !finite(p.X[j]) {
			p.Jacobian = impossible
		}
		if p.slope != nil {
			p.slope[j] = slope
		}
	}
	p.Jacobian += math.Log(widths)
}

// jacobianSlope returns the derivative of the log Jacobian along coordinate j.
func (b box) jacobianSlope(j int, z float64) float64 {
	switch {
	case finite(b.high[j] - b.low[j]):
		return -z
	case finite(b.low[j]) || finite(b.high[j]):
		return 1
	}
	return 0
}

// locate sets Z, and then X and Jacobian, from a position in the target's
// coordinates. One that lies on a bound is moved just inside.
func (b box) locate(p *point, position []float64) {
	const nearest = 1e-300
	for j, x := range position {
		above, below := x-b.low[j], b.high[j]-x
		switch width := b.high[j] - b.low[j]; {
		case finite(width):
			z := mathext.NormalQuantile(max(min(above, below)/width, nearest))
			p.Z[j] = math.Copysign(z, above-below)
		case finite(above) || finite(below):
			p.Z[j] = math.Log(max(min(above, below), nearest))
		default:
			p.Z[j] = x
		}
	}
	b.place(p)
}

// A trace holds the draws of one population, step after step.
type trace struct{ X, Prior, Like []float64 }

func (t *trace) add(points []*point) {
	for _, p := range points {
		t.X, t.Prior, t.Like = append(t.X, p.X...), append(t.Prior, p.Prior), append(t.Like, p.Like)
	}
}

// halve keeps every second step.
func (t *trace) halve(walkers int) {
	steps := len(t.Like) / walkers
	for _, values := range []*[]float64{&t.X, &t.Prior, &t.Like} {
		width := len(*values) / steps
		for s := range steps / 2 {
			copy((*values)[s*width:], (*values)[(2*s+1)*width:(2*s+2)*width])
		}
		*values = (*values)[:steps/2*width]
	}
}

// collect joins traces of equal length into a result.
func collect(chains []trace, walkers int) *Result {
	var x, prior, like [][]float64
	for _, t := range chains {
		x, prior, like = append(x, t.X), append(prior, t.Prior), append(like, t.Like)
	}
	r := &Result{Chains: len(chains), Walkers: walkers, Thin: 1, LogPrior: slices.Concat(prior...), LogLikelihood: slices.Concat(like...)}
	r.Draws = mat.NewDense(len(r.LogPrior), len(x[0])/len(prior[0]), slices.Concat(x...))
	return r
}

// points returns about limit of a result's draws at most, as whole steps spread
// evenly over each chain.
func (b box) points(r *Result, limit int) []*point {
	rows, dim := r.Draws.Dims()
	length := rows / r.Chains
	stride := (rows + limit - 1) / limit
	var points []*point
	for i := range rows {
		if i%length/r.Walkers%stride == 0 {
			p := newPoint(dim)
			b.locate(p, r.Draws.RawRowView(i))
			p.Prior, p.Like = r.LogPrior[i], r.LogLikelihood[i]
			points = append(points, p)
		}
	}
	return points
}
