package sampler

import (
	"math"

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

	// Scratch that worker.steer fills: the gradient along Z, dX/dZ, and the
	// Jacobian's part of the gradient.
	grad, slope, push []float64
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

// setSteered is set, and keeps the gradient too.
func (p *point) setSteered(from *point) {
	p.set(from)
	p.grad = append(p.grad[:0], from.grad...)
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
type box struct {
	low, high []float64
	warps     []warp // of each z; nil for none
}

// place sets X and Jacobian from Z, and their slopes if the point has room for them.
func (b box) place(p *point) {
	p.Jacobian = 0
	// Factors are multiplied up, and one logarithm taken of many.
	factors := 1.0
	for j, z := range p.Z {
		stretch, bend := 1.0, 0.0
		if b.warps != nil {
			z, stretch, bend = b.warps[j].at(z)
			factors *= stretch
		}
		low, high, slope, push := b.low[j], b.high[j], 1.0, 1.0
		switch width := high - low; {
		case finite(width):
			// Measuring from the nearer bound keeps both tails precise.
			tail := width * math.Erfc(math.Abs(z)/math.Sqrt2) / 2
			if p.X[j] = low + tail; z > 0 {
				p.X[j] = high - tail
			}
			logDensity := -z*z/2 - logSqrt2Pi
			p.Jacobian, factors, push = p.Jacobian+logDensity, factors*width, -z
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
			p.X[j], push = z, 0
		}
		if factors > 1e100 || factors < 1e-100 {
			p.Jacobian, factors = p.Jacobian+math.Log(factors), 1
		}
		if !finite(p.X[j]) {
			p.Jacobian = impossible
		}
		if p.slope != nil {
			p.slope[j], p.push[j] = slope*stretch, push*stretch+bend/stretch
		}
	}
	p.Jacobian += math.Log(factors)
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
		if b.warps != nil {
			p.Z[j] = b.warps[j].invert(p.Z[j])
		}
	}
	b.place(p)
}
