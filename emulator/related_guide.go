package emulator

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// guide is what a relative says at a target's runs, about some of its observables.
type guide struct {
	*level
	places []int      // of those observables among its own
	points *mat.Dense // the target's runs, in its parameters
	// twins has, for each of the target's runs, the relative's run at the same point, or −1.
	twins []int
	// Its components, less their centres and times their scales, are further regressors.
	centres, scales []float64
	// shapes are its predictions at some of its own runs.
	shapes *mat.Dense
}

func (t *target) newGuide(relative *level, columns []int) *guide {
	own, model := lists.Places(relative.runs.Observables), relative.model
	g := &guide{level: relative, places: lists.Map(columns, func(j int) int { return own[t.runs.Observables[j]] })}
	g.points, _ = columnsNamed(t.used.X, t.runs.Space.Names(), relative.runs.Space.Names())
	used := model.reduction.about.Used
	g.twins = lists.Map(linalg.RowViews(relative.runs.Space.ToUnit(g.points)), func(point []float64) int {
		for _, run := range used {
			if floats.Distance(point, model.Design().RawRowView(run), math.Inf(1)) < samePoint {
				return run
			}
		}
		return -1
	})

	// A component's prior variance as a regressor goes with the root of its share of the relative's variance.
	z, variances := ComponentsAt(model, numeric.Thin(linalg.PickRows(relative.runs.X, used), maxPooledRuns))
	predicted, _ := model.basis.moments(z, variances)
	g.shapes, g.centres, g.scales = linalg.PickColumns(predicted, g.places), linalg.ColumnMeans(z), spreads(z)
	units, shares := spreads(predicted), make([]float64, len(g.scales))
	for c, sd := range g.scales {
		for j, v := range model.basis.Vectors.RawRowView(c) {
			if units[j] > 0 {
				shares[c] = math.Hypot(shares[c], sd*v/units[j])
			}
		}
	}
	for c, share := range shares {
		if share > 0 {
			g.scales[c] = math.Sqrt(share/floats.Sum(shares)) / g.scales[c]
		}
	}
	return g
}

// ways lists the ways to regress runs on the relative. One takes its emulator's predictions. Where both
// simulators ran at one point, the other takes its run, which removes the noise that the two share.
func (g *guide) ways(runs pooledRuns) []pooledRuns {
	z, variances := ComponentsAt(g.model, g.points)
	means, variances := g.model.basis.moments(z, variances)
	z.Apply(func(_, c int, v float64) float64 { return (v - g.centres[c]) * g.scales[c] }, z)
	runs.r, runs.rNoise, runs.z, runs.shapes = linalg.PickColumns(means, g.places), linalg.PickColumns(variances, g.places), z, g.shapes

	paired := runs
	paired.r, paired.rNoise, paired.noise = mat.DenseCopyOf(runs.r), mat.DenseCopyOf(runs.rNoise), mat.DenseCopyOf(runs.noise)
	values, _ := g.runs.subset(lists.Map(g.twins, func(run int) int { return max(0, run) })).
		transformed(g.model.options, g.places, lists.Pick(g.model.basis.Transforms, g.places))
	for i, twin := range g.twins {
		if twin >= 0 { // how much of the noise is left is unknown, so it counts as scatter
			paired.paired++
			paired.r.SetRow(i, values.RawRowView(i))
			clear(paired.rNoise.RawRowView(i))
			clear(paired.noise.RawRowView(i))
		}
	}
	if paired.paired == 0 {
		return []pooledRuns{runs}
	}
	return []pooledRuns{paired, runs}
}

// addTo gives a part the relative's share: its basis times the factors, and the loadings of the regression, which has that weight.
func (g *guide) addTo(p *part, regression *pooled, weight float64) {
	scaled := func(row []float64) []float64 {
		own := lists.Pick(row, g.places)
		return floats.MulTo(own, own, regression.factors)
	}
	b := &g.model.basis
	floats.Add(p.centre, scaled(b.Centre))
	residual := scaled(b.Residual)
	floats.Add(p.residual, floats.MulTo(residual, residual, regression.factors))
	p.blocks, p.dropped = append(p.blocks, block{model: g.model, Level: g.number, Weight: 1}), append(p.dropped, lists.Map(linalg.RowViews(b.Dropped), scaled)...)
	for c, row := range linalg.RowViews(b.Vectors) {
		vector, loadings := scaled(row), regression.coefficients.RawRowView(1+c)
		floats.AddScaled(vector, weight*g.scales[c], loadings)
		floats.AddScaled(p.centre, -weight*g.scales[c]*g.centres[c], loadings)
		p.vectors = append(p.vectors, vector)
	}
	// A new point has no related run either, so a left-out run loses its twin.
	means, variances := g.model.atRuns(g.points, g.twins)
	var total mat.Dense
	total.Apply(func(i, j int, v float64) float64 { return v + regression.factors[j]*means.At(i, g.places[j]) }, p.means)
	p.means = &total
	p.variances.Apply(func(i, j int, v float64) float64 {
		return v + regression.factors[j]*regression.factors[j]*variances.At(i, g.places[j])
	}, p.variances)
}

// atRuns predicts the transformed observables at points, each without the model's own run there, whose number is given or −1.
func (m *Model) atRuns(points *mat.Dense, runs []int) (means, variances *mat.Dense) {
	means, variances = m.basis.moments(ComponentsAt(m, points))
	leftMeans, leftVariances := m.family.leftOut()
	rows := lists.Places(m.reduction.about.Used)
	for i, run := range runs {
		if row, used := rows[run]; used {
			means.SetRow(i, leftMeans.RawRowView(row))
			variances.SetRow(i, leftVariances.RawRowView(row))
		}
	}
	return means, variances
}
