package likelihood

import (
	"math"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// MaxCurved is the most transformed observables whose curvature is corrected for, at a
// cost of O(m²) a point. More data than that hold the predictions close to the tangent.
const MaxCurved = 256

// curvatureCorrected is a [projection] that follows the inverse transforms beyond
// their tangents. Each transformed observable adds a component without a variance,
//
//	δ = s²·(g⁻¹(centre + Vᵀz) − tangent),   s = data variance / total variance.
//
// With an exact emulator, s = 1 and the likelihood is exact. With exact data,
// s = 0 and the tangent is right, since the emulator's error is normal in g(y).
// In between, s² gives ln L the right third derivative. Far from the point of
// contact it is bounded: see [Curvature].
type curvatureCorrected struct {
	*projection // of the tangent, which is good enough for proposals and simulations
	full        *projection
	curvature
}

// curvature holds the corrections, which may be none.
type curvature struct {
	data        Observed
	corrections []correction
}

// evaluator is a density of the components, as [projection.evaluate] describes.
type evaluator interface {
	evaluate(p *Point, z []float64, weight float64) (value float64, dz []float64)
}

// curved lists the observables that are corrected.
func (b Basis) curved() []int {
	if rows := b.Transformed(); len(rows) <= MaxCurved {
		return rows
	}
	return nil
}

// correction is the δ of one observable.
type correction struct {
	observable         int
	transform          emulator.Transform
	at, contact, slope float64 // the point of contact, g(at) and g′(at)
	centre             float64
	vector             []float64 // the observable's entry in each component
	measured, dropped  float64   // variances
}

// EmulatedGaussian returns the density of data with the given errors under an
// emulator. The whitener is that of those errors plus the dropped covariance.
func EmulatedGaussian(d Observed, b Basis, errors covariance.Matrix, w *covariance.Whitener) Density {
	tangent := b.Tangent.project(d, w, nil)
	if b.curved() == nil {
		return tangent
	}
	return &curvatureCorrected{tangent, b.Tangent.project(d, w, b.curved()), newCurvature(d, b, errors)}
}

func newCurvature(d Observed, b Basis, errors covariance.Matrix) curvature {
	l := &b.Tangent
	measured, dropped := errors.Variances(), l.Dropped.Variances()
	return curvature{d, lists.Map(b.curved(), func(i int) correction {
		g, at := b.Transforms[i], b.At[i]
		return correction{i, g, at, g.Apply(at), g.Slope(at), l.Centre[i], lists.Map(l.Vectors, func(v []float64) float64 { return v[i] }), measured[i], dropped[i]}
	})}
}

// evaluate returns δ, and its derivatives along the tangent's value and the total variance.
func (b *correction) evaluate(p *Point) (delta, byTangent, byVariance float64) {
	total := b.measured + b.dropped
	for c, v := range p.Variance {
		total += v * b.vector[c] * b.vector[c]
	}
	share := b.measured / total
	tangent := b.centre + linalg.Dot(b.vector, p.Mean)
	exact := b.transform.Invert(b.contact + (tangent-b.at)*b.slope)
	delta, byGap, byShare := Curvature(exact-tangent, b.at, share)
	if p.DMean == nil {
		return delta, 0, 0
	}
	return delta, byGap * (b.slope/b.transform.Slope(exact) - 1), -byShare * share / total
}

// Curvature returns δ and its derivatives, given the gap from the tangent at a value
// to the exact prediction, and the data's share s of the variance.
//
// The tangent of a logarithm falls without bound, so the part (1 − s²)·gap that δ leaves
// open would exclude predictions near zero which the measurement alone allows. Their χ²
// cannot exceed that of the measurement, so that part levels off at |at|·(1/√s − 1).
func Curvature(gap, at, s float64) (delta, byGap, byShare float64) {
	limit := math.Abs(at) * (1/math.Sqrt(s) - 1)
	if !(limit > 0) || math.IsInf(limit, 1) {
		return s * s * gap, s * s, 2 * s * gap
	}
	q := (1 - s*s) * gap / limit
	t := math.Tanh(q)
	return gap - limit*t, 1 - (1-t*t)*(1-s*s), (t-q*(1-t*t))*math.Abs(at)/(2*s*math.Sqrt(s)) + (1-t*t)*2*s*gap
}

func (b *curvatureCorrected) LogDensity(p *Point, weight float64) float64 {
	return b.logDensity(p, weight, b.full)
}

func (b *curvature) logDensity(p *Point, weight float64, full evaluator) float64 {
	defer p.Release(p.Mark())
	components := extend(p, p.Mean)
	z := p.Take(len(components) + len(b.corrections))
	deltas := z[copy(z, components):]
	for n := range b.corrections {
		delta, _, _ := b.corrections[n].evaluate(p)
		deltas[n] = delta * b.data.Scaling.Of(b.corrections[n].observable, p.Factors)
	}
	value, dz := full.evaluate(p, z, weight)
	for n := 0; dz != nil && n < len(b.corrections); n++ {
		one, byDelta := &b.corrections[n], weight*dz[len(components)+n]
		delta, byTangent, byVariance := one.evaluate(p)
		if class := b.data.Scaling.Class[one.observable]; class >= 0 {
			p.DFactors[class] += byDelta * delta
			byDelta *= p.Factors[class]
		}
		linalg.AddScaled(p.DMean, byDelta*byTangent, one.vector)
		for c := range p.DVariance {
			p.DVariance[c] += byDelta * byVariance * one.vector[c] * one.vector[c]
		}
	}
	return value
}

func (b *curvatureCorrected) size() int { return b.projection.size() + b.full.size() }
