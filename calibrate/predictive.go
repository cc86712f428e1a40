package calibrate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// Fit compares one term's data with its predictions.
type Fit struct {
	System string `json:"system,omitempty"`
	ChiSquare
	Groups      []GroupFit      `json:"groups"`
	Observables []ObservableFit `json:"observables"`
	// EmulatorShare is the mean of the observables' shares.
	EmulatorShare float64 `json:"emulator_share"`
	// Failing is the share of the prior in which a direct model gives no numbers.
	Failing float64 `json:"failing,omitempty"`
}

// ChiSquare tests the posterior's mean prediction against the data.
type ChiSquare = check.ChiSquare

// GroupFit is the test of one group by itself.
type GroupFit = check.Group

// ObservableFit compares one measurement with its predictions.
type ObservableFit struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	// X is the place in the group, counted from 0, when the data give no x.
	X     float64 `json:"x"`
	Value float64 `json:"value"`
	// Sigma is the measurement's own error.
	Sigma float64 `json:"sigma"`
	// The bands are those of the prediction, with the emulator's error and
	// without the measurement's or the discrepancy.
	Prior     Band `json:"prior"`
	Posterior Band `json:"posterior"`
	// Pull is the value less the posterior's mean prediction, divided by Total.
	Pull float64 `json:"pull"`
	// EmulatorShare is the emulator's part of Total².
	EmulatorShare float64 `json:"emulator_share"`
	// Total is the standard deviation in the likelihood.
	Total float64 `json:"total_sd"`
}

// predictions are a term's at those points of a sample where the model works.
type predictions struct {
	// These have a row per point. Only an emulator has components.
	observables, components, factors [][]float64
	// These are means over the points.
	variance, sizes []float64
}

func (b *binding) predictions(x *mat.Dense, seed uint64) (*predictions, error) {
	p := &predictions{variance: b.meanVariance(x), sizes: make([]float64, len(b.data.discrepancy.inferred()))}
	err := b.each(x, need{seeds: seedsFor(x, seed)}, func(w *workspace, _, _ int) {
		floats.AddScaled(p.sizes, 1/float64(rows(x)), w.sizes)
		if y := b.observables(w.mean, w.factors); numeric.Finite(floats.Sum(y)) {
			p.observables, p.factors = append(p.observables, y), append(p.factors, slices.Clone(w.factors))
			if b.emulator != nil {
				p.components = append(p.components, slices.Clone(w.mean))
			}
		}
	})
	return p, err
}

// bands returns each observable's band. Those of an emulator go through the
// inverse transforms themselves, since the prior reaches far from the tangent.
func (b *binding) bands(p *predictions, seed uint64) []Band {
	value := func(n, i int) float64 { return p.observables[n][i] }
	if b.emulator != nil {
		latent, transforms := b.latent(), lists.Pick(b.emulator.Basis().Transforms, b.columns)
		variances := latent.covariance(p.variance).variances()
		// One set of deviates serves all observables, so that curves come out smooth.
		random, deviates := rng.New(seed, "bands"), make([]float64, len(p.components))
		for n := range deviates {
			deviates[n] = random.NormFloat64()
		}
		value = func(n, i int) float64 {
			t := latent.centre[i] + sqrt0(variances[i])*deviates[n]
			for c, z := range p.components[n] {
				t += z * latent.vectors[c][i]
			}
			return transforms[i].Invert(t) * b.data.scaling.of(i, p.factors[n])
		}
	}
	bands := make([]Band, len(b.columns))
	parallel.Each(len(bands), func(i int) {
		values := make([]float64, len(p.observables))
		for n := range values {
			values[n] = value(n, i)
		}
		bands[i] = bandOf(numeric.KeepFinite(values))
	})
	return bands
}

// leverageDraws is the number of draws that count the effective parameters.
const leverageDraws = 128

// comparison is the Gaussian picture of a term at the posterior.
type comparison struct {
	mean, residual []float64
	// scatter holds some draws' predictions less the mean.
	scatter [][]float64
	// total is the likelihood's covariance. The two variances are its parts.
	total          covariance
	data, emulator []float64
}

// compare averages the predictions. When they are simulations, their scatter
// is part of the data's instead of a sign of what the data determine.
func (b *binding) compare(p *predictions, simulated bool) *comparison {
	d, m := b.data, len(b.columns)
	y := stack(p.observables)
	c := &comparison{mean: linalg.ColumnMeans(y), total: d.covariance(p.sizes), emulator: make([]float64, m)}
	c.residual = floats.SubTo(make([]float64, m), d.values, c.mean)
	if d.counts {
		for i, n := range d.values {
			lambda := max(c.mean[i], leastCount)
			c.total.diagonal[i], c.residual[i] = lambda, countResidual(n, lambda)
		}
	}
	if simulated {
		for i := range m {
			c.total.diagonal[i] += stat.PopVariance(mat.Col(nil, i, y), nil)
		}
	} else {
		some := numeric.Thin(y, leverageDraws)
		for n := range rows(some) {
			c.scatter = append(c.scatter, floats.SubTo(make([]float64, m), some.RawRowView(n), c.mean))
		}
	}
	c.data = c.total.variances()
	if b.emulator != nil {
		own := b.linear.covariance(p.variance)
		c.total, c.emulator = c.total.plus(own), own.variances()
	}
	return c
}

// chiSquare tests some of the observables. Their effective number of
// parameters is tr(Σ⁻¹ Cov η), with η the prediction over the posterior.
func (c *comparison) chiSquare(members []int) (ChiSquare, error) {
	w, err := c.total.subset(members).whitener()
	if err != nil {
		return ChiSquare{}, err
	}
	vectors := [][]float64{lists.Pick(c.residual, members)}
	for _, s := range c.scatter {
		vectors = append(vectors, lists.Pick(s, members))
	}
	white := stack(vectors)
	w.applyRows(white)
	square := func(n int) float64 { return floats.Dot(white.RawRowView(n), white.RawRowView(n)) }
	test := ChiSquare{Chi2: square(0), DOF: float64(len(members))}
	for n := range c.scatter {
		test.DOF -= square(n+1) / float64(len(c.scatter))
	}
	test.DOF = max(test.DOF, 1)
	test.P = distuv.ChiSquared{K: test.DOF}.Survival(test.Chi2)
	return test, nil
}

// fit makes the predictive checks of a term, given working points from the
// prior and the posterior.
func (b *binding) fit(prior, posterior *mat.Dense, simulated bool, seed uint64) (Fit, []Finding, error) {
	before, err := b.predictions(prior, seed)
	if err != nil {
		return Fit{}, nil, err
	}
	after, err := b.predictions(posterior, seed)
	if err != nil {
		return Fit{}, nil, err
	}
	if len(after.observables) == 0 {
		return Fit{}, nil, errors.New("the model fails at every draw of the posterior")
	}
	d, c := b.data, b.compare(after, simulated && b.model.Simulate != nil)
	f := Fit{System: d.system, Observables: make([]ObservableFit, len(d.values))}
	f.Failing = 1 - float64(len(before.observables))/float64(rows(prior))
	groups, members := partition(lists.Pick(d.groups, d.place))
	var sets [][]int
	for g := range members {
		members[g] = lists.Pick(d.place, members[g])
		sets = append(sets, slices.Sorted(slices.Values(members[g])))
	}
	f.Groups = make([]GroupFit, len(groups))
	if len(groups) > 1 {
		sets = append(sets, lists.Indices(len(d.values)))
	}
	tests, errs := make([]ChiSquare, len(sets)), make([]error, len(sets))
	parallel.Each(len(sets), func(g int) { tests[g], errs[g] = c.chiSquare(sets[g]) })
	if err := cmp.Or(errs...); err != nil {
		return Fit{}, nil, err
	}
	f.ChiSquare = tests[len(tests)-1]
	sigma, priorBands, posteriorBands := d.sigma(), b.bands(before, seed), b.bands(after, seed)
	for g, name := range groups {
		f.Groups[g] = GroupFit{Name: name, ChiSquare: tests[g]}
		for place, i := range members[g] {
			total := c.data[i] + c.emulator[i]
			o := ObservableFit{
				Name: d.observables[i], Group: name, X: d.x[i], Value: d.values[i], Sigma: sigma[i],
				Prior: priorBands[i], Posterior: posteriorBands[i],
				Pull: c.residual[i] / math.Sqrt(total), Total: math.Sqrt(total), EmulatorShare: c.emulator[i] / total,
			}
			if !numeric.Finite(o.X) {
				o.X = float64(place)
			}
			f.Observables[i] = o
		}
	}
	measurements, tangentErrors := make([]check.Measurement, len(d.values)), b.tangentErrors(after)
	for i, o := range f.Observables {
		f.EmulatorShare += o.EmulatorShare / float64(len(d.values))
		measurements[i] = check.Measurement{
			Name: o.Name, Value: o.Value, Sigma: o.Sigma, DataSD: math.Sqrt(c.data[i]), Total: o.Total, Pull: o.Pull, EmulatorShare: o.EmulatorShare,
			Low: math.Inf(-1), High: math.Inf(1), Normalised: d.scaling.class[i] >= 0, TangentError: tangentErrors[i],
		}
		if b.emulator != nil {
			measurements[i].Low, measurements[i].High = b.emulator.Basis().Low[b.columns[i]], b.emulator.Basis().High[b.columns[i]]
		}
	}
	f.Observables = lists.Pick(f.Observables, d.place)
	return f, check.Fit{
		System: f.System, ChiSquare: f.ChiSquare, Groups: f.Groups, Measurements: measurements, EmulatorShare: f.EmulatorShare, Failing: f.Failing,
	}.Findings(), nil
}

// tangentErrors returns the root mean square error that the likelihood makes in
// each prediction by linearising its transform.
func (b *binding) tangentErrors(p *predictions) []float64 {
	rms := make([]float64, len(b.columns))
	if b.emulator == nil || b.data.counts || b.bentRows() != nil {
		return rms
	}
	latent, t := b.latent(), make([]float64, len(b.columns))
	for n, z := range p.components {
		for i := range latent.predict(t, z) {
			miss := b.emulator.Basis().Transforms[b.columns[i]].Invert(t[i])*b.data.scaling.of(i, p.factors[n]) - p.observables[n][i]
			rms[i] += miss * miss / float64(len(p.components))
		}
	}
	return lists.Map(rms, math.Sqrt)
}
