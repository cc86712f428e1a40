package likelihood

import (
	"math"
	"slices"
	"sync"

	"github.com/emucal/emucal/internal/numeric"
)

// Parametric gives a density at any values of the inferred sizes of a discrepancy.
// As a [Density] itself, it factors the covariance at every point.
type Parametric func(sizes []float64) (Density, error)

// at returns a density of zero where the covariance is too ill-conditioned to factor.
func (f Parametric) at(sizes []float64) Density {
	if d, err := f(sizes); err == nil {
		return d
	}
	return impossible{}
}

// Size is the range of one inferred size.
type Size struct {
	Low, High float64
	// Crossover is the amplitude from which the discrepancy matters, or 0 for a length.
	Crossover float64
}

// grid is a density whose covariance depends on up to three inferred sizes.
//
// Factoring the covariance at every step would cost O(m³) at worst. But the log
// density is an analytic function of the logarithm of each size. So it is factored
// only at the nodes of a grid, each when it is first needed, and a polynomial
// interpolates between them. A step then costs the same for any number of observables.
type grid struct {
	axes  []gridAxis
	order int // nodes per axis in one stencil
	nodes []gridNode
	build func(index int) Density
}

type gridNode struct {
	once    sync.Once
	density Density
}

// gridAxis puts a size s at (coordinate(s) − origin)/step. A length's
// coordinate is ln s. An amplitude's is asinh(s/crossover), which is logarithmic
// where the amplitude matters and passes smoothly through zero.
type gridAxis struct {
	crossover    float64
	origin, step float64
	nodes        int
}

// spacings gives the grid for one, two and three sizes. More sizes need a
// coarser one; docs/errors.md has the error that each leaves.
var spacings = [...]spacing{1: {8, 0.08, 0.05}, 2: {6, 0.15, 0.1}, 3: {6, 0.25, 0.2}}

// spacing holds the nodes of one stencil, and the steps between them.
type spacing struct {
	order             int
	amplitude, length float64
}

const (
	widestStencil = 8
	// frozenStencil is the order of the approximation: cubic.
	frozenStencil = 4
	// gridNumbers bounds the memory of all nodes together, to 256 MB.
	gridNumbers = 1 << 25
)

// Interpolated returns the density interpolated on a grid of the sizes. If they are too many, or
// nodes as large as the typical one could fill the memory, it returns f itself.
func (f Parametric) Interpolated(sizes []Size, typical Density) Density {
	node, known := typical.(interface{ size() int })
	if !known || len(sizes) >= len(spacings) {
		return f
	}
	axes, count := newAxes(sizes, spacings[len(sizes)])
	if count > gridNumbers/node.size() {
		return f
	}
	return &grid{axes, spacings[len(sizes)].order, make([]gridNode, count), func(index int) Density { return f.at(sizesAt(axes, index)) }}
}

// newAxes returns the axes of a grid, and the number of its nodes.
func newAxes(sizes []Size, s spacing) (axes []gridAxis, count int) {
	count = 1
	for _, size := range sizes {
		axis := gridAxis{step: s.amplitude, crossover: size.Crossover}
		if size.Crossover == 0 {
			axis.step = s.length
		}
		low, _ := axis.coordinate(size.Low)
		high, _ := axis.coordinate(size.High)
		axis.origin = low - axis.step*float64(s.order/2)
		axis.nodes = int((high-low)/axis.step) + s.order + 2
		axes, count = append(axes, axis), count*axis.nodes
	}
	return axes, count
}

// sizesAt returns the sizes at a node of a grid.
func sizesAt(axes []gridAxis, index int) []float64 {
	sizes := make([]float64, len(axes))
	for a, axis := range slices.Backward(axes) {
		sizes[a], index = axis.size(index%axis.nodes), index/axis.nodes
	}
	return sizes
}

// coordinate returns the size's coordinate and its derivative.
func (a gridAxis) coordinate(size float64) (x, slope float64) {
	if a.crossover == 0 {
		return math.Log(size), 1 / size
	}
	return math.Asinh(size / a.crossover), 1 / math.Hypot(size, a.crossover)
}

func (a gridAxis) size(node int) float64 {
	x := a.origin + a.step*float64(node)
	if a.crossover == 0 {
		return math.Exp(x)
	}
	return a.crossover * math.Sinh(x)
}

// stencil holds the Lagrange weights of consecutive nodes, and their
// derivatives along the size.
type stencil struct {
	first         int
	weight, slope [widestStencil]float64
}

func (a gridAxis) stencil(size float64, order int) (s stencil) {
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

func (l *grid) node(index int) Density {
	n := &l.nodes[index]
	n.once.Do(func() { n.density = l.build(index) })
	return n.density
}

func (l *grid) LogDensity(p *Point, weight float64) float64 {
	var stencils [3]stencil
	for a, axis := range l.axes {
		stencils[a] = axis.stencil(p.Sizes[a], l.order)
	}
	value, slopes := l.interpolate(p, &stencils, 0, 0, weight)
	if !numeric.Finite(value) {
		return math.Inf(-1)
	}
	for a := range p.DSizes {
		p.DSizes[a] += weight * slopes[a]
	}
	return value
}

// interpolate sums over the stencils of the axes from a on. The earlier axes
// have fixed the node's index so far, and contribute the given weight.
func (l *grid) interpolate(p *Point, stencils *[3]stencil, a, index int, weight float64) (value float64, slopes [3]float64) {
	if a == len(l.axes) {
		return l.node(index).LogDensity(p, weight), slopes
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

func (l *grid) Frozen(variance []float64) Density {
	return &grid{
		axes: l.axes, order: frozenStencil, nodes: make([]gridNode, len(l.nodes)),
		build: func(index int) Density { return l.node(index).Frozen(variance) },
	}
}

// differenceStep is the relative step of a central difference, which balances
// truncation against rounding.
const differenceStep = 1e-5

// LogDensity factors the covariance anew, and twice more for each derivative.
func (f Parametric) LogDensity(p *Point, weight float64) float64 {
	for a := range p.DSizes {
		step, moved := differenceStep*max(p.Sizes[a], differenceStep), slices.Clone(p.Sizes)
		for _, side := range [...]float64{-1, 1} {
			moved[a] = p.Sizes[a] + side*step
			p.DSizes[a] += weight * side / (2 * step) * f.at(moved).LogDensity(p, 0)
		}
	}
	return f.at(p.Sizes).LogDensity(p, weight)
}

// Frozen implements [Density].
func (f Parametric) Frozen(variance []float64) Density {
	return Parametric(func(sizes []float64) (Density, error) { return f.at(sizes).Frozen(variance), nil })
}

type impossible struct{}

func (impossible) LogDensity(*Point, float64) float64 { return math.Inf(-1) }
func (impossible) Frozen([]float64) Density           { return impossible{} }
