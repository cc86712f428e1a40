package calibrate

import (
	"math"
	"slices"
	"sync"

	"github.com/emucal/emucal/internal/numeric"
)

// lattice is a density whose covariance depends on up to three inferred sizes.
//
// Factoring the covariance at every step would cost O(m³) at worst. But the log
// density is an analytic function of the logarithm of each size, so it is
// factored only at the nodes of a grid, each the first time that it is needed,
// and the log densities of the nodes around a point are interpolated by a
// polynomial. A step then costs the same whatever the number of observables.
type lattice struct {
	axes  []latticeAxis
	order int // nodes per axis in one stencil
	nodes []latticeNode
	build func(index int) density
}

type latticeNode struct {
	once    sync.Once
	density density
}

// latticeAxis puts a size s at (coordinate(s) − origin)/step. A length's
// coordinate is ln s. An amplitude's is asinh(s/onset), which is logarithmic
// where the amplitude matters and passes smoothly through zero.
type latticeAxis struct {
	onset        float64 // 0 for a length
	origin, step float64
	nodes        int
}

// latticeGrids gives the grid for one, two and three sizes. More sizes need a
// coarser one; docs/errors.md has the error that each leaves.
var latticeGrids = [...]struct {
	order                 int
	amplitude, lengthStep float64
}{1: {8, 0.08, 0.05}, 2: {6, 0.15, 0.1}, 3: {6, 0.25, 0.2}}

const (
	widestStencil = 8
	// sketchStencil is the order of the stand-in: cubic.
	sketchStencil = 4
	// latticeNumbers bounds the memory of all nodes together, to 256 MB.
	latticeNumbers = 1 << 25
)

// family gives the density at any values of the inferred sizes.
type family func(sizes []float64) density

// tabulate returns the family as a lattice. If its nodes, which hold about
// nodeSize numbers each, could fill the memory, it returns the family itself.
func (at family) tabulate(d *Data, nodeSize int) density {
	grid := latticeGrids[len(d.discrepancy.inferred())]
	l, count := &lattice{order: grid.order}, 1
	for which, size := range d.discrepancy.sizes {
		if size.Fixed != nil {
			continue
		}
		axis := latticeAxis{step: grid.lengthStep}
		if which != gpLength {
			axis = latticeAxis{step: grid.amplitude, onset: d.discrepancy.onset(d, which)}
		}
		low, _ := axis.coordinate(size.Axis().Low)
		high, _ := axis.coordinate(size.Axis().High)
		axis.origin = low - axis.step*float64(l.order/2)
		axis.nodes = int((high-low)/axis.step) + l.order + 2
		l.axes, count = append(l.axes, axis), count*axis.nodes
	}
	if count > latticeNumbers/nodeSize {
		return at
	}
	l.nodes = make([]latticeNode, count)
	l.build = func(index int) density {
		sizes := make([]float64, len(l.axes))
		for a := len(sizes) - 1; a >= 0; a-- {
			sizes[a], index = l.axes[a].size(index%l.axes[a].nodes), index/l.axes[a].nodes
		}
		return at(sizes)
	}
	return l
}

// coordinate returns the size's coordinate and its derivative.
func (a latticeAxis) coordinate(size float64) (x, slope float64) {
	if a.onset == 0 {
		return math.Log(size), 1 / size
	}
	return math.Asinh(size / a.onset), 1 / math.Hypot(size, a.onset)
}

func (a latticeAxis) size(node int) float64 {
	x := a.origin + a.step*float64(node)
	if a.onset == 0 {
		return math.Exp(x)
	}
	return a.onset * math.Sinh(x)
}

// stencil holds the Lagrange weights of consecutive nodes, and their
// derivatives along the size.
type stencil struct {
	first         int
	weight, slope [widestStencil]float64
}

func (a latticeAxis) stencil(size float64, order int) (s stencil) {
	x, dx := a.coordinate(size)
	x = (x - a.origin) / a.step
	s.first = min(max(int(x)-order/2+1, 0), a.nodes-order)
	x -= float64(s.first)
	for i := range order {
		weight, slope, norm := 1.0, 0.0, 1.0
		for j := range order {
			if j != i {
				weight, slope, norm = weight*(x-float64(j)), slope*(x-float64(j))+weight, norm*float64(i-j)
			}
		}
		s.weight[i], s.slope[i] = weight/norm, slope/norm*dx/a.step
	}
	return s
}

func (l *lattice) node(index int) density {
	n := &l.nodes[index]
	n.once.Do(func() { n.density = l.build(index) })
	return n.density
}

func (l *lattice) logDensity(p *point, weight float64) float64 {
	var stencils [3]stencil
	for a, axis := range l.axes {
		stencils[a] = axis.stencil(p.sizes[a], l.order)
	}
	value, slopes := l.interpolate(p, &stencils, 0, 0, weight)
	if !numeric.Finite(value) {
		return math.Inf(-1)
	}
	for a := range p.dSizes {
		p.dSizes[a] += weight * slopes[a]
	}
	return value
}

// interpolate sums over the stencils of the axes from a on. The earlier axes
// have fixed the node's index so far, and contribute the given weight.
func (l *lattice) interpolate(p *point, stencils *[3]stencil, a, index int, weight float64) (value float64, slopes [3]float64) {
	if a == len(l.axes) {
		return l.node(index).logDensity(p, weight), slopes
	}
	s := &stencils[a]
	for i, w := range s.weight[:l.order] {
		v, inner := l.interpolate(p, stencils, a+1, index*l.axes[a].nodes+s.first+i, weight*w)
		value += w * v
		slopes[a] += s.slope[i] * v
		for b := a + 1; b < len(l.axes); b++ {
			slopes[b] += w * inner[b]
		}
	}
	return value, slopes
}

func (l *lattice) frozen(variance []float64) density {
	return &lattice{
		axes: l.axes, order: sketchStencil, nodes: make([]latticeNode, len(l.nodes)),
		build: func(index int) density { return l.node(index).frozen(variance) },
	}
}

// differenceStep is the relative step of a central difference, which balances
// truncation against rounding.
const differenceStep = 1e-5

// logDensity factors the covariance anew, and twice more for each derivative.
func (at family) logDensity(p *point, weight float64) float64 {
	for a := range p.dSizes {
		step, moved := differenceStep*max(p.sizes[a], differenceStep), slices.Clone(p.sizes)
		for _, side := range [...]float64{-1, 1} {
			moved[a] = p.sizes[a] + side*step
			p.dSizes[a] += weight * side / (2 * step) * at(moved).logDensity(p, 0)
		}
	}
	return at(p.sizes).logDensity(p, weight)
}

func (at family) frozen(variance []float64) density {
	return family(func(sizes []float64) density { return at(sizes).frozen(variance) })
}

// impossible stands for a covariance too ill-conditioned to factor.
type impossible struct{}

func (impossible) logDensity(*point, float64) float64 { return math.Inf(-1) }
func (impossible) frozen([]float64) density           { return impossible{} }
