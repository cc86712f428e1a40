package calibrate

import (
	"slices"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// maxBent is the most transformed observables whose curvature is followed, at a
// cost of O(m²) a point. So many data hold the predictions close to the tangent.
const maxBent = 256

// bent is a [projection] that follows the inverse transforms beyond their
// tangents. Each transformed observable adds a component without a variance,
//
//	δ = s²·(g⁻¹(centre + Vᵀz) − tangent),   s = data variance / total variance.
//
// With an exact emulator, s = 1 and the likelihood is exact. With exact data,
// s = 0 and the tangent is right, since the emulator's error is normal in g(y).
// In between, s² gives ln L the right third derivative.
type bent struct {
	*projection // of the tangent, which is good enough to steer and to simulate by
	full        *projection
	data        *Data
	bends       []bend
}

type bend struct {
	observable         int
	transform          emulator.Transform
	at, contact, slope float64 // the point of contact, g(at) and g′(at)
	centre             float64
	vector             []float64 // the observable's entry in each component
	measured, dropped  float64   // variances
}

// bentRows returns the rows of the data whose curvature the likelihood follows.
func (t *Term) bentRows() []int {
	transforms := lists.Pick(t.emulator.Basis().Transforms, t.columns)
	rows := slices.DeleteFunc(lists.Indices(len(transforms)), func(i int) bool { return transforms[i] == emulator.Identity })
	if len(rows) > maxBent {
		return nil
	}
	return rows
}

// gaussianAt returns the density of an emulated term whose data have the given
// covariance. w whitens that plus the dropped covariance.
func (t *Term) gaussianAt(errors covariance, w *whitener) density {
	l, rows := t.linear, t.bentRows()
	tangent := l.project(t.data, w, nil)
	if len(rows) == 0 {
		return tangent
	}
	b := &bent{projection: tangent, full: l.project(t.data, w, rows), data: t.data}
	measured, dropped := errors.variances(), l.dropped.variances()
	for _, i := range rows {
		g := t.emulator.Basis().Transforms[t.columns[i]]
		one := bend{i, g, l.at[i], g.Apply(l.at[i]), g.Slope(l.at[i]), l.centre[i], nil, measured[i], dropped[i]}
		for _, v := range l.vectors {
			one.vector = append(one.vector, v[i])
		}
		b.bends = append(b.bends, one)
	}
	return b
}

// evaluate returns δ, and its derivatives along the tangent's value and the total variance.
func (b *bend) evaluate(p *point) (delta, byTangent, byVariance float64) {
	total := b.measured + b.dropped
	for c, v := range p.variance {
		total += v * b.vector[c] * b.vector[c]
	}
	share := b.measured / total
	tangent := b.centre + linalg.Dot(b.vector, p.mean)
	exact := b.transform.Invert(b.contact + (tangent-b.at)*b.slope)
	delta = share * share * (exact - tangent)
	if p.dMean == nil {
		return delta, 0, 0
	}
	return delta, share * share * (b.slope/b.transform.Slope(exact) - 1), -2 * delta / total
}

func (b *bent) logDensity(p *point, weight float64) float64 {
	defer p.release(p.used)
	components := extend(p, p.mean)
	z := p.take(len(components) + len(b.bends))
	deltas := z[copy(z, components):]
	for n := range b.bends {
		delta, _, _ := b.bends[n].evaluate(p)
		deltas[n] = delta * b.data.scaling.of(b.bends[n].observable, p.factors)
	}
	value, dz := b.full.evaluate(p, z, weight)
	for n := 0; dz != nil && n < len(b.bends); n++ {
		one, pull := &b.bends[n], weight*dz[len(components)+n]
		delta, byTangent, byVariance := one.evaluate(p)
		if class := b.data.scaling.class[one.observable]; class >= 0 {
			p.dFactors[class] += pull * delta
			pull *= p.factors[class]
		}
		linalg.AddScaled(p.dMean, pull*byTangent, one.vector)
		for c := range p.dVariance {
			p.dVariance[c] += pull * byVariance * one.vector[c] * one.vector[c]
		}
	}
	return value
}

func (b *bent) numbers() int { return b.projection.numbers() + b.full.numbers() }
