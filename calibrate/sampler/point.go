package sampler

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/calibrate/sampler/internal/transform"
	"github.com/emucal/emucal/internal/lists"
)

var logZero = math.Inf(-1)

// A point is a position with its log densities.
type point struct {
	X []float64 // the target's coordinates
	Z []float64 // unconstrained coordinates, in which every move is made
	// Prior and Like are as the target gives them, and Jacobian is log |dX/dZ|.
	// Like is −Inf wherever the point is rejected, for whatever reason.
	Prior, Like, Jacobian float64
	// Approximate is the surrogate's log likelihood. Only surrogate transitions keep it.
	Approximate float64

	// Only scratch points have these: the gradient along Z, dX/dZ, and the Jacobian's part of the gradient.
	grad, dxdz, jacobianGrad []float64
}

func newPoint(dim int) *point {
	values := make([]float64, 2*dim)
	return &point{X: values[:dim:dim], Z: values[dim:]}
}

func (p *point) set(from *point) *point {
	copy(p.X, from.X)
	copy(p.Z, from.Z)
	p.Prior, p.Like, p.Jacobian, p.Approximate = from.Prior, from.Like, from.Jacobian, from.Approximate
	return p
}

func (p *point) setWithGradient(from *point) { p.set(from).grad = append(p.grad[:0], from.grad...) }
func (p *point) clone() *point               { return newPoint(len(p.Z)).set(p) }
func (p *point) like() float64               { return p.Like }

// setX moves the point to a position in the target's coordinates, up to rounding.
func (p *point) setX(b transform.Box, x []float64) *point {
	b.Unconstrain(p.Z, x)
	p.Jacobian = b.Constrain(p.X, p.dxdz, p.jacobianGrad, p.Z)
	return p
}

func cloneAll(points []*point) []*point { return lists.Map(points, (*point).clone) }

// newSample returns the points' unconstrained positions, to fit a proposal to. Nil weights are equal.
func newSample(points []*point, weights []float64) mixture.Sample {
	return mixture.NewSample(lists.Map(points, func(p *point) []float64 { return p.Z }), weights)
}

// positions returns the points' X as rows.
func positions(points []*point) *mat.Dense {
	return mat.NewDense(len(points), len(points[0].X), trace{}.with(points).X)
}

func sortDescending(points []*point, key func(*point) float64) {
	lists.SortBy(points, func(p *point) float64 { return -key(p) })
}

// A level is the density prior × likelihood^Beta, where the log likelihood is above Floor.
type level struct{ Beta, Floor float64 }

func tempered(beta float64) level { return level{beta, logZero} }

var posterior = tempered(1)

// logDensity is that of the point's unconstrained coordinates.
func (l level) logDensity(p *point) float64 {
	if !(p.Like > l.Floor) {
		return logZero
	}
	return p.Prior + p.Jacobian + l.Beta*p.Like
}
