package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/numeric"
)

// tail is a law that is cut to a range of very little probability, and normalised
// there. The law's own distribution function has no digits left, so it is tabulated.
type tail struct {
	law
	// support is the part of the range that matters. It is cut into equal cells,
	// and cumulative holds the probability below each of their edges.
	support    design.Range
	cumulative []float64
	logMass    float64
}

const (
	// The table ends where the density has fallen by e⁻⁴⁰. The midpoint rule on
	// its cells then gives the mass to about 10⁻⁵.
	tailDepth, tailCells = 40, 4096
	// bisections can halve the largest number down to the smallest.
	bisections = 2100
)

// newTail reports false if even the logarithm of the density is out of reach.
func newTail(l law, axis design.Range) (*tail, bool) {
	// So far from its mode, a density is highest at one end.
	near, far := axis.Low, axis.High
	if l.LogProb(far) > l.LogProb(near) {
		near, far = far, near
	}
	top := l.LogProb(near)
	for inside, n := near, 0; n < bisections && l.LogProb(far) < top-tailDepth-1; n++ {
		if middle := (inside + far) / 2; l.LogProb(middle) > top-tailDepth {
			inside = middle
		} else {
			far = middle
		}
	}
	t := &tail{law: l, support: design.Range{Low: min(near, far), High: max(near, far), Log: min(near, far) > 0}, cumulative: []float64{0}}
	for cell := range tailCells {
		x := t.support.FromUnit((float64(cell) + 0.5) / tailCells)
		t.cumulative = append(t.cumulative, t.cumulative[cell]+math.Exp(l.LogProb(x)-top)*jacobian(t.support, x)/tailCells)
	}
	t.logMass = top + math.Log(t.cumulative[tailCells])
	floats.Scale(1/t.cumulative[tailCells], t.cumulative)
	return t, numeric.Finite(t.logMass)
}

func (t *tail) LogProb(x float64) float64 { return t.law.LogProb(x) - t.logMass }

func (t *tail) CDF(x float64) float64 {
	return numeric.Quantile(t.cumulative, t.support.ToUnit(numeric.Clamp(x, t.support.Low, t.support.High)))
}

func (t *tail) Quantile(p float64) float64 {
	cell, _ := slices.BinarySearch(t.cumulative[1:tailCells], p)
	low, high := t.cumulative[cell], t.cumulative[cell+1]
	return t.support.FromUnit((float64(cell) + (p-low)/max(high-low, math.SmallestNonzeroFloat64)) / tailCells)
}

// pole is a sliver at an end of a range where a density is infinite, over which the
// density is replaced by its mean. Otherwise the probability that lies nearer to the end
// than floating point can tell would be lost: a quarter of it, for a beta prior of shapes 0.02.
type pole struct {
	design.Range
	below, mass, logDensity float64
}

// A pole's width is poleWidth of the end's value, which holds some thousand
// numbers. At zero it is poleWidthAtZero of the range.
const poleWidth, poleWidthAtZero = 1e-12, 1e-60

func polesOf(l law, axis design.Range) (poles []pole) {
	for _, end := range [...]struct{ at, inwards float64 }{{axis.Low, 1}, {axis.High, -1}} {
		if !math.IsInf(l.LogProb(end.at), 1) {
			continue
		}
		inner := end.at + end.inwards*max(poleWidth*math.Abs(end.at), poleWidth*math.Abs(end.at-valueAt(axis, 0)), poleWidthAtZero*(axis.High-axis.Low))
		p := pole{Range: design.Range{Low: min(end.at, inner), High: max(end.at, inner)}}
		p.below = l.CDF(p.Low)
		if p.mass = l.CDF(p.High) - p.below; p.mass > 0 {
			p.logDensity = math.Log(p.mass / (p.High - p.Low))
			poles = append(poles, p)
		}
	}
	return poles
}

func (p pole) holds(x float64) bool { return x >= p.Low && x <= p.High }
