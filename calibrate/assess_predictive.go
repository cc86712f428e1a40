package calibrate

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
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
	// Support is nil without an emulator.
	Support *Support `json:"support,omitempty"`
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
	// Sigma is the measurement's own error, with any inferred noise.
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
	// Series is empty without controls. With them it names the rows that make one line against X:
	// a curve at one setting, or an observable at all. In the second case X is the control, if there is only one.
	Series string `json:"series,omitempty"`
	// Discrepancy is the fitted Gaussian process, which nature adds to the prediction. It is zero without one.
	Discrepancy Band `json:"discrepancy"`
}

// predictions are a term's at those points of a sample where the model works.
type predictions struct {
	// These have a row per point. The mean includes the normalisations' factors.
	mean, transformed, factors [][]float64
	// These are averages over the points: the model's variances and the discrepancy's sizes.
	variance, sizes []float64
}

func (b *boundTerm) predictions(x *mat.Dense, seed uint64) (*predictions, error) {
	p := &predictions{sizes: make([]float64, len(b.data.discrepancy.inferred()))}
	if b.forward.Traits().Uncertain {
		p.variance = linalg.ColumnMeans(b.probe(x, varianceProbes).variances)
	}
	err := b.each(x, forward.Request{Seeds: seedsFor(x, seed)}, func(w *workspace, _, _ int) {
		floats.AddScaled(p.sizes, 1/float64(linalg.Rows(x)), w.Sizes)
		if y := b.data.normalised(b.forward.Mean(w.Mean), w.Factors); numeric.Finite(floats.Sum(y)) {
			p.mean, p.transformed = append(p.mean, y), append(p.transformed, b.forward.Transformed(w.Mean))
			p.factors = append(p.factors, slices.Clone(w.Factors))
		}
	})
	if traits := b.forward.Traits(); err == nil && traits.At != nil && !traits.Linearised {
		b.followCurvature(p)
	}
	return p, err
}

// followCurvature moves the means off the transforms' tangents, as far as the likelihood does.
func (t *Term) followCurvature(p *predictions) {
	own, _ := t.forward.Covariance(p.variance)
	emulated := own.Variances()
	for i, measured := range t.data.covariance(p.sizes).Variances() {
		share := measured / (measured + emulated[i])
		if t.data.counts { // their likelihood inverts the transforms exactly
			share = 1
		}
		for n, mean := range p.mean {
			delta, _, _ := likelihood.Curvature(t.inverted(p, n, i, 0)-mean[i], t.forward.Traits().At[i], share)
			mean[i] += delta
		}
	}
}

// inverted returns observable i at point n through its inverse transform, after a shift.
func (t *Term) inverted(p *predictions, n, i int, shift float64) float64 {
	return t.forward.Traits().Transforms[i].Invert(p.transformed[n][i]+shift) * t.data.scaling.Of(i, p.factors[n])
}

// bands returns each observable's band. They use the inverse transforms themselves,
// since the prior reaches far from the tangents.
func (t *Term) bands(p *predictions, seed uint64) []Band {
	_, own := t.forward.Covariance(p.variance)
	// One set of deviates serves all observables, so that curves come out smooth.
	random := rng.New(seed, "bands")
	deviates := lists.Generate(len(p.mean), func(int) float64 { return random.NormFloat64() })
	variances, bands := own.Variances(), make([]Band, len(t.columns))
	parallel.Each(len(bands), func(i int) {
		values := make([]float64, len(deviates))
		for n, deviate := range deviates {
			values[n] = t.inverted(p, n, i, covariance.SD(variances[i])*deviate)
		}
		bands[i] = bandOf(numeric.KeepFinite(values))
	})
	return bands
}

// tangentError returns the root mean square error that the likelihood makes in
// observable i by linearising its transform.
func (t *Term) tangentError(p *predictions, i int) (rms float64) {
	for n := 0; t.forward.Traits().Linearised && n < len(p.mean); n++ {
		miss := t.inverted(p, n, i, 0) - p.mean[n][i]
		rms += miss * miss / float64(len(p.mean))
	}
	return math.Sqrt(rms)
}

// fit makes the predictive checks of a term, given working points from the prior and the posterior.
func (b *boundTerm) fit(prior, posterior *mat.Dense, simulated bool, seed uint64) (Fit, []Finding, error) {
	before, err := b.predictions(prior, seed)
	if err != nil {
		return Fit{}, nil, err
	}
	after, err := b.predictions(posterior, seed)
	if err != nil {
		return Fit{}, nil, err
	}
	if len(after.mean) == 0 {
		return Fit{}, nil, errors.New("the model fails at every draw of the posterior")
	}
	d, traits := b.data, b.forward.Traits()
	c := b.compare(after, simulated && traits.Stochastic)
	f := check.Fit{System: d.system, Failing: 1 - float64(len(before.mean))/float64(linalg.Rows(prior))}
	if f.ChiSquare, f.Groups, err = c.chiSquares(d); err != nil {
		return Fit{}, nil, err
	}
	fitted, err := b.fittedDiscrepancy(after, seed)
	if err != nil {
		return Fit{}, nil, err
	}
	asked, err := b.scatterFindings(c, posterior)
	if err != nil {
		return Fit{}, nil, err
	}
	noise := d.noise(after.sizes)
	for i, sigma := range d.sigma() {
		total := c.data[i] + c.emulator[i]
		f.Measurements = append(f.Measurements, check.Measurement{
			Name: d.observables[i], Value: d.values[i], Sigma: math.Hypot(sigma, noise), DataSD: math.Sqrt(c.data[i]), Total: math.Sqrt(total),
			Pull: c.residual[i] / math.Sqrt(total), EmulatorShare: c.emulator[i] / total, TangentError: b.tangentError(after, i),
			Low: traits.Low[i], High: traits.High[i], Normalised: d.scaling.Class[i] >= 0,
		})
		f.EmulatorShare += c.emulator[i] / total / float64(len(d.values))
	}
	priorBands, posteriorBands, counted := b.bands(before, seed), b.bands(after, seed), map[string]float64{}
	observables := lists.Map(d.place, func(i int) ObservableFit {
		m, group := f.Measurements[i], d.groups[i]
		series, x := d.series(i)
		if !numeric.Finite(x) {
			x = counted[group]
		}
		counted[group]++
		return ObservableFit{m.Name, group, x, m.Value, m.Sigma, priorBands[i], posteriorBands[i], m.Pull, m.EmulatorShare, m.Total, series, fitted[i]}
	})
	return Fit{f.System, f.ChiSquare, f.Groups, observables, f.EmulatorShare, f.Failing, nil}, append(asked, f.Findings()...), nil
}
