package calibrate

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// conditional draws one system's outputs given its data y. At a draw θ,
//
//	y = f·g⁻¹(m(θ) + e) + δ + ε,
//
// where m and e are the emulator's mean and error under the transform g, f is the
// normalisation, δ the discrepancy and ε the measurement's error. Both e and δ extend
// from the data to the other rows. They are drawn from their priors, and then moved by
// Cov(·, y) Var(y)⁻¹ times what that draw misses the data by, which is Matheron's rule.
type conditional struct {
	Predictor
	posterior *Posterior
	scope     scope
	// term is the system's own if its n rows of data are conditioned on. The discrepancy is that of
	// donor, which for a system without data is the first term that has one. Either may be nil.
	term, donor *boundTerm
	n           int
	// all holds those n rows, and then each other request once. columns gives the places in it of the rows asked for.
	all     Measurements
	columns []int

	// Set by evaluate. Without Vectors in the basis, means holds m itself and not its components.
	basis            likelihood.Basis
	means, variances *mat.Dense
	// reference is the prediction of the other requests by which a relative discrepancy is scaled.
	reference []float64
}

const (
	// tiedShare is the share of the emulator's variance at an unmeasured row that is taken to go with
	// its error at the data as the emulator says. Those correlations are estimated from the runs, and
	// with many outputs they would promise too much. The rest is drawn afresh.
	tiedShare = 0.7
	// Draws with similar variances form a cell, and share its factorisations. There are as
	// many cells as cost about cellWork multiplications, within these limits.
	fewestCells, mostCells, cellWork = 4, 256, 1e9
	// A cell's draws are made in parts of this many numbers, which bounds the memory.
	numbersAtOnce = 2_000_000
	// A Gaussian process is held as a dense matrix, over about denseRows rows of the data and as many to predict.
	denseRows = 1500
	// nugget, as a share of the discrepancy's variance, lets its covariance be factored.
	nugget = 1e-9
)

// request is an output at one of some numbered settings.
type request struct {
	output  string
	setting int
}

func (p *Posterior) newConditional(s Predictor, wanted Measurements, what scope) *conditional {
	c := &conditional{Predictor: s, posterior: p, scope: what}
	hasDiscrepancy := func(b *boundTerm) bool {
		return b.data.discrepancy.present(relativeSize) || b.data.discrepancy.present(gpAmplitude)
	}
	sameControls := func(b *boundTerm) bool {
		return !slices.ContainsFunc(b.data.requests.Controls, func(c Control) bool { return wanted.setting(c.Name) == nil })
	}
	var data *Data
	if s.Term >= 0 {
		own := p.terms[s.Term]
		data = own.data
		if what > beforeData && s.Emulator != nil || what >= trueValue && hasDiscrepancy(own) {
			c.term = own
		}
		if c.term != nil && hasDiscrepancy(own) {
			c.donor = own
		}
	} else if i := slices.IndexFunc(p.terms, func(b *boundTerm) bool { return hasDiscrepancy(b) && sameControls(b) }); i >= 0 && what >= trueValue {
		c.donor = p.terms[i]
	}
	wanted = placed(wanted, data)
	if c.donor != nil && c.donor.data.discrepancy.present(gpAmplitude) && len(c.donor.data.values) > denseRows {
		if c.donor = c.donor.thinned(wanted); c.term != nil {
			c.term, data = c.donor, c.donor.data
		}
	}
	if c.term != nil {
		c.n, c.all = len(data.values), Measurements{Observables: data.requests.Outputs, Controls: data.requests.Controls, Groups: data.groups, X: data.x}
	}
	joined := Rows{Measurements: c.all}.Join(Rows{Measurements: wanted})
	_, setting := joined.Requests().Settings()
	kept, place := []int{}, map[request]int{}
	for i, output := range joined.Observables {
		r := request{output, setting[i]}
		if _, seen := place[r]; !seen || i < c.n {
			place[r], kept = len(kept), append(kept, i)
		}
		if i >= c.n {
			c.columns = append(c.columns, place[r])
		}
	}
	c.all = joined.requestsAt(kept)
	return c
}

// thinned returns the term with about denseRows of its data, evenly spread, and with any that are among the wanted
// rows. Fewer data can only leave more of the discrepancy open.
func (b *boundTerm) thinned(wanted Measurements) *boundTerm {
	d, n := b.data, len(b.data.values)
	both := Rows{Measurements: d.sortedRows()}.Join(Rows{Measurements: wanted}).Requests()
	_, setting := both.Settings()
	asked := map[request]bool{}
	for i := n; i < len(setting); i++ {
		asked[request{both.Outputs[i], setting[i]}] = true
	}
	thin, term := *b, *b.Term
	term.data = d.subset(lists.Where(n, func(i int) bool {
		return numeric.Golden(i)*float64(n) < denseRows || asked[request{both.Outputs[i], setting[i]}]
	}))
	thin.Term = &term
	return &thin
}

// evaluate asks the model about all the rows at every draw.
func (c *conditional) evaluate(out *Prediction, seed uint64) error {
	points := *out
	if n := linalg.Rows(out.Points); c.donor != nil { // one more point, for the reference
		points.Points = linalg.Above(out.Points, mat.NewDense(1, len(out.Parameters), linalg.ColumnMeans(out.Points)))
		if best := c.donor.best; best != nil {
			copy(points.Points.RawRowView(n), c.posterior.Values(mat.NewDense(1, len(best), best)).RawRowView(0))
		}
	}
	var err error
	if c.Emulator != nil {
		err = c.emulate(&points)
	} else {
		err = c.Direct(c.all.Requests().DistinctOutputs(), func(m Model) error { return c.simulate(m, &points, seed) })
	}
	if err == nil && c.donor != nil {
		c.reference = c.inverted(c.mean(linalg.Rows(out.Points)))[c.n:]
	}
	return err
}

func (c *conditional) emulate(points *Prediction) error {
	requests := c.all.Requests()
	model, err := c.Emulator(requests.Outputs)
	if err != nil {
		return c.all.Locate(err)
	}
	var data *Data
	if c.Term >= 0 {
		data = c.posterior.terms[c.Term].data
	}
	view, err := data.View(model, requests)
	if err != nil {
		return c.all.Locate(err)
	}
	arguments, errArguments := points.arguments(c.Predictor, view.Space().Names())
	names := requests.Names()
	if c.term != nil && data.of == OfOneRun { // the table's order of repeated rows says which run each is of
		copy(names, data.observables)
	}
	columns, err := columnsOf(names, view.Basis().Observables)
	if err = errors.Join(errArguments, err); err != nil {
		return err
	}
	c.basis = likelihood.NewBasis(view.Basis(), columns)
	c.means, c.variances = emulator.ComponentsAt(view, arguments)
	return nil
}

func (c *conditional) simulate(m Model, points *Prediction, seed uint64) error {
	requests, width := c.all.Requests(), len(c.all.Observables)
	m, err := m.View(requests)
	if err != nil {
		return err
	}
	arguments, err := points.arguments(c.Predictor, m.Parameters)
	if err != nil {
		return err
	}
	c.basis.Transforms, c.basis.Latent.Dropped = slices.Repeat([]emulator.Transform{emulator.Identity}, width), covariance.Zero(width)
	if m.InterpolationError != nil {
		factor, residual := requests.Bias(m.InterpolationError)
		c.basis.Latent.Dropped = covariance.Matrix{Diagonal: residual, LowRank: linalg.RowViews(factor)}
	}
	if c.means = mat.NewDense(linalg.Rows(arguments), width, nil); m.Simulate != nil {
		return m.Simulate(c.means, arguments, seedsFor(arguments, seed))
	}
	return m.Predict(c.means, arguments)
}

// mean returns m at a draw.
func (c *conditional) mean(draw int) []float64 {
	if c.variances == nil {
		return slices.Clone(c.means.RawRowView(draw))
	}
	return c.basis.Latent.Predict(nil, c.means.RawRowView(draw))
}

// inverted applies g⁻¹ in place.
func (c *conditional) inverted(latent []float64) []float64 {
	for i, g := range c.basis.Transforms {
		latent[i] = g.Invert(latent[i])
	}
	return latent
}
