package calibrate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// A cell is some draws with like variances and nuisances, which share their covariances and factorisations.
type cell struct {
	*conditional
	points      *mat.Dense // all the draws
	discrepancy covariance.Matrix

	// The rest is set if there are data: the covariances of e and ε, the whitener of the
	// data's whole covariance, and the tangents of f·g⁻¹ on which that is taken.
	emulated, measured covariance.Matrix
	whitener           *covariance.Whitener
	at, slopes, gains  []float64
}

func (c *conditional) newCell(points *mat.Dense, draws []int) (_ *cell, err error) {
	width, centre := len(c.all.Observables), meanOfRows(points, draws)
	l := &cell{conditional: c, points: points, discrepancy: covariance.Zero(width)}
	var sizes []float64
	if b := c.errorModel(); b != nil {
		sizes = lists.Pick(centre, b.sizeColumns())
	}
	if c.donor != nil {
		if l.discrepancy, err = c.donor.data.discrepancyWith(c.all.requestsAt(lists.Indices(width)[c.n:]), c.reference, sizes); err != nil {
			return nil, err
		}
		if all := len(l.discrepancy.Diagonal); c.term == nil {
			l.discrepancy = l.discrepancy.Subset(lists.Indices(all)[all-width:])
		}
	}
	if c.term == nil {
		return l, nil
	}
	d, rows := c.term.data, lists.Indices(c.n)
	l.emulated = c.basis.Latent.Covariance(meanOfRows(c.variances, draws))
	l.measured = d.errors.Plus(covariance.Matrix{Diagonal: slices.Repeat([]float64{d.noise(sizes) * d.noise(sizes)}, c.n)})
	atData, others, normalisations := l.emulated.Subset(rows), l.measured.Plus(l.discrepancy.Subset(rows)), c.factors(centre)
	l.at, l.slopes = c.tangent(c.inverted(c.mean(draws[len(draws)/2])), normalisations, atData.Variances(), others.Variances())
	l.gains = floats.MulTo(make([]float64, c.n), l.slopes, normalisations)
	l.whitener, err = others.Plus(atData.Scaled(l.gains)).Whitener()
	return l, err
}

// draw returns e and δ at some of the cell's draws.
func (c *cell) draw(draws []int, random *rand.Rand) (e, delta *mat.Dense, err error) {
	e, delta = c.emulatorErrors(draws, random), mat.NewDense(len(draws), len(c.all.Observables), nil)
	if c.donor != nil {
		jitter := lists.Map(c.discrepancy.Variances(), func(v float64) float64 { return max(nugget*v, 1e-300) })
		if err := c.discrepancy.Plus(covariance.Matrix{Diagonal: jitter}).AddNoiseRows(delta, random); err != nil {
			return nil, nil, err
		}
	}
	if c.term == nil {
		return e, delta, nil
	}
	if err := c.condition(e, delta, draws, random); err != nil {
		return nil, nil, err
	}
	fresh := c.emulatorErrors(draws, random)
	for a := range draws {
		others := e.RawRowView(a)[c.n:]
		floats.Scale(math.Sqrt(tiedShare), others)
		floats.AddScaled(others, math.Sqrt(1-tiedShare), fresh.RawRowView(a)[c.n:])
	}
	return e, delta, nil
}

// condition applies Matheron's rule to draws of e and δ.
func (c *cell) condition(e, delta *mat.Dense, draws []int, random *rand.Rand) error {
	misses := mat.NewDense(len(draws), len(c.all.Observables), nil) // zero beyond the data
	atData := linalg.View(misses, 0, len(draws), 0, c.n)
	if err := c.measured.AddNoiseRows(atData, random); err != nil {
		return err
	}
	for a, draw := range draws {
		m, f, miss := c.mean(draw), c.factors(c.points.RawRowView(draw)), misses.RawRowView(a)
		for i, y := range c.term.data.values {
			prediction := c.at[i] + c.slopes[i]*(m[i]+e.At(a, i)-c.basis.Transforms[i].Apply(c.at[i]))
			miss[i] = y - f[i]*prediction - delta.At(a, i) - miss[i]
		}
	}
	c.whitener.SolveRows(atData)
	c.discrepancy.AddTimesRows(delta, misses)
	for _, row := range linalg.RowViews(atData) {
		floats.Mul(row, c.gains)
	}
	c.emulated.AddTimesRows(e, misses)
	return nil
}
