package calibrate

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/internal/process"
	"github.com/emucal/emucal/calibrate/internal/scratch"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// discrepancyDraws give the width of a band to 5%.
const discrepancyDraws = 200

// fittedDiscrepancy returns the band of the Gaussian process δ at each measurement, which is
// zero without one. It is normal, with the moments of draws by Matheron's rule,
//
//	δ = δ₀ + K (K + N)⁻¹ (y − η − δ₀ − ε₀),
//
// where η is a posterior draw's prediction, δ₀ a draw of the prior K, and ε₀ one of
// the other errors N. The sizes are held at their posterior means.
func (b *boundTerm) fittedDiscrepancy(p *predictions, seed uint64) ([]Band, error) {
	d, c, bands := b.data, &b.data.discrepancy, make([]Band, len(b.columns))
	if !c.present(gpAmplitude) {
		return bands, nil
	}
	sizes, random := c.values(p.sizes), rng.New(seed, "discrepancy")
	own, _ := b.forward.Covariance(p.variance)
	prior, others := c.processCovariance(sizes), d.withoutProcesses(sizes).Plus(own)
	floats.AddScaled(prior.Diagonal, process.Nugget, prior.Variances())
	floats.AddScaled(prior.Diagonal, process.Nugget, others.Variances()) // for a row whose η is 0
	w, err := others.Plus(prior).Whitener()
	if err != nil {
		return nil, err
	}
	delta, simulated := mat.NewDense(discrepancyDraws, len(bands), nil), numeric.SpacedRows(linalg.Stack(p.mean), discrepancyDraws)
	if err := cmp.Or(prior.AddNoiseRows(delta, random), others.AddNoiseRows(simulated, random)); err != nil {
		return nil, err
	}
	simulated.Apply(func(n, i int, y float64) float64 { return d.values[i] - y - delta.At(n, i) }, simulated)
	w.ApplyRows(simulated)
	parallel.Each(discrepancyDraws, func(n int) {
		w.ApplyTransposed(simulated.RawRowView(n), new(scratch.Stack))
		floats.Add(delta.RawRowView(n), prior.Times(simulated.RawRowView(n)))
	})
	reach := distuv.UnitNormal.Quantile(0.95)
	for _, set := range c.processes {
		for _, i := range set.rows {
			mean, sd := stat.MeanStdDev(mat.Col(nil, i, delta), nil)
			bands[i] = Band{Q05: mean - reach*sd, Median: mean, Q95: mean + reach*sd}
		}
	}
	return bands, nil
}
