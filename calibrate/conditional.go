package calibrate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/internal/scratch"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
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

// draw fills the given columns of the prediction.
func (c *conditional) draw(ctx context.Context, out *Prediction, places []int, seed uint64) error {
	draws, width := linalg.Rows(out.Points), len(c.all.Observables)
	var coordinates [][]float64
	if b := c.errorModel(); b != nil {
		coordinates = lists.Map(b.sizeColumns(), func(j int) []float64 { return mat.Col(nil, j, out.Points) })
	}
	if c.variances != nil {
		coordinates = append(coordinates, lists.Generate(draws, func(i int) float64 { return floats.Sum(c.variances.RawRowView(i)) }))
	}
	var emulatorErrors [][]float64
	if c.scope == withEmulatorErrors && c.variances != nil {
		emulatorErrors = lists.Generate(width, func(int) []float64 { return make([]float64, draws) })
	}
	size := float64(width + len(c.basis.Latent.Dropped.LowRank))
	cells := numeric.Cells(coordinates, draws, draws/int(numeric.Clamp(cellWork/(size*size*float64(width)), fewestCells, mostCells)))
	err := parallel.Try(ctx, len(cells), func(k int) error {
		e, delta, err := c.drawCell(out.Points, cells[k], rng.New(seed, "cell", k))
		for a := 0; a < len(cells[k]) && err == nil; a++ {
			i, y := cells[k][a], c.mean(cells[k][a])
			floats.Add(y, e.RawRowView(a))
			c.inverted(y)
			for r, j := range c.columns {
				out.Simulator.Set(i, places[r], y[j])
				out.True.Set(i, places[r], y[j]+delta.At(a, j))
			}
			for j, column := range emulatorErrors {
				column[i] = e.At(a, j)
			}
		}
		return err
	})
	out.emulatorErrors = append(out.emulatorErrors, emulatorErrors...)
	if err == nil && c.Term >= 0 && c.scope >= trueValue {
		c.addNoise(out, places)
	}
	return err
}

// errorModel returns the term whose nuisances matter, or nil.
func (c *conditional) errorModel() *boundTerm {
	if c.donor != nil {
		return c.donor
	}
	return c.term
}

// drawCell returns e and δ at each of some draws.
func (c *conditional) drawCell(points *mat.Dense, cell []int, random *rand.Rand) (e, delta *mat.Dense, err error) {
	width := len(c.all.Observables)
	e, delta = c.emulatorErrors(cell, random), mat.NewDense(len(cell), width, nil)
	var sizes []float64
	if b := c.errorModel(); b != nil {
		sizes = lists.Pick(meanOfRows(points, cell), b.sizeColumns())
	}
	discrepancy := covariance.Zero(width)
	if c.donor != nil {
		others := lists.Indices(width)[c.n:]
		if discrepancy, err = c.donor.data.discrepancyWith(c.all.requestsAt(others), c.reference, sizes); err != nil {
			return nil, nil, err
		}
		if all := len(discrepancy.Diagonal); c.term == nil {
			discrepancy = discrepancy.Subset(lists.Indices(all)[all-width:])
		}
		jitter := lists.Map(discrepancy.Variances(), func(v float64) float64 { return max(nugget*v, 1e-300) })
		if err := discrepancy.Plus(covariance.Matrix{Diagonal: jitter}).AddNoiseRows(delta, random); err != nil {
			return nil, nil, err
		}
	}
	if c.term == nil {
		return e, delta, nil
	}
	if err := c.condition(e, delta, discrepancy, sizes, points, cell, random); err != nil {
		return nil, nil, err
	}
	fresh := c.emulatorErrors(cell, random)
	for a := range cell {
		others := e.RawRowView(a)[c.n:]
		floats.Scale(math.Sqrt(tiedShare), others)
		floats.AddScaled(others, math.Sqrt(1-tiedShare), fresh.RawRowView(a)[c.n:])
	}
	return e, delta, nil
}

// emulatorErrors draws e from its prior at each of some draws.
func (c *conditional) emulatorErrors(cell []int, random *rand.Rand) *mat.Dense {
	latent, e := &c.basis.Latent, mat.NewDense(len(cell), len(c.all.Observables), nil)
	_ = latent.Dropped.AddNoiseRows(e, random) // it has no block to factor
	for a, i := range cell {
		for k, variance := range linalg.Row(c.variances, i) {
			floats.AddScaled(e.RawRowView(a), covariance.SD(variance)*random.NormFloat64(), latent.Vectors[k])
		}
	}
	return e
}

// condition applies Matheron's rule to draws of e and δ.
func (c *conditional) condition(e, delta *mat.Dense, discrepancy covariance.Matrix, sizes []float64, points *mat.Dense, cell []int, random *rand.Rand) error {
	d, measured := c.term.data, lists.Indices(c.n)
	emulated := c.basis.Latent.Covariance(meanOfRows(c.variances, cell))
	own := d.errors.Plus(covariance.Matrix{Diagonal: slices.Repeat([]float64{math.Pow(d.noise(sizes), 2)}, c.n)})
	atData, others := emulated.Subset(measured), own.Plus(discrepancy.Subset(measured))
	normalisations := c.factors(meanOfRows(points, cell))
	at, slopes := c.tangent(c.inverted(c.mean(cell[len(cell)/2])), normalisations, atData.Variances(), others.Variances())
	gains := floats.MulTo(make([]float64, c.n), slopes, normalisations)
	whitener, err := others.Plus(atData.Scaled(gains)).Whitener()
	if err != nil {
		return err
	}
	noise := mat.NewDense(len(cell), c.n, nil)
	if err := own.AddNoiseRows(noise, random); err != nil {
		return err
	}
	var stack scratch.Stack
	miss := make([]float64, len(c.all.Observables)) // zero beyond the data
	for a, draw := range cell {
		m, f := c.mean(draw), c.factors(points.RawRowView(draw))
		for i, y := range d.values {
			prediction := at[i] + slopes[i]*(m[i]+e.At(a, i)-c.basis.Transforms[i].Apply(at[i]))
			miss[i] = y - f[i]*prediction - delta.At(a, i) - noise.At(a, i)
		}
		whitener.Apply(miss[:c.n], &stack)
		whitener.ApplyTransposed(miss[:c.n], &stack)
		floats.Add(delta.RawRowView(a), discrepancy.Times(miss))
		floats.Mul(miss[:c.n], gains)
		floats.Add(e.RawRowView(a), emulated.Times(miss))
	}
	return nil
}

// tangent linearises each g⁻¹ about where e will take the prediction: at the data
// if the emulator's variance is the larger part, and at the prediction itself if not.
func (c *conditional) tangent(prediction, factors, emulated, others []float64) (at, slopes []float64) {
	const reach = 10 // the factor by which it may lie below the prediction, since g needs a positive value
	at, slopes = make([]float64, c.n), slices.Repeat([]float64{1}, c.n)
	for i, y := range c.term.data.values {
		if g := c.basis.Transforms[i]; g != emulator.Identity {
			centre := max(prediction[i], c.basis.Low[i]/reach)
			variance := emulated[i] * math.Pow(factors[i]/g.Slope(centre), 2)
			at[i] = max(centre+(y/factors[i]-centre)*variance/(variance+others[i]), centre/reach)
			slopes[i] = 1 / g.Slope(at[i])
		}
	}
	return at, slopes
}

// factors returns f for each measurement, at a point.
func (c *conditional) factors(point []float64) []float64 {
	d := c.term.data
	classes := make([]float64, len(d.scaling.Classes))
	d.scaling.Factors(classes, lists.Pick(point, c.term.nuisances))
	return d.normalised(slices.Repeat([]float64{1}, c.n), classes)
}

// addNoise adds to the rows' own errors what the error model would: an inferred noise, or a count's scatter.
func (c *conditional) addNoise(out *Prediction, places []int) {
	b := c.posterior.terms[c.Term]
	sizes := lists.Pick(linalg.ColumnMeans(out.Points), b.sizeColumns())
	for _, j := range places {
		noise := b.data.noise(sizes)
		if b.data.counts && math.IsNaN(out.Sigma[j]) {
			noise = math.Sqrt(max(stat.Mean(mat.Col(nil, j, out.True), nil), 1))
		}
		if noise > 0 && math.IsNaN(out.Sigma[j]) {
			out.Sigma[j] = noise
		} else {
			out.Sigma[j] = math.Hypot(out.Sigma[j], noise)
		}
	}
}

// meanOfRows averages some rows of m, which may be nil.
func meanOfRows(m *mat.Dense, some []int) []float64 {
	if m == nil {
		return nil
	}
	return linalg.ColumnMeans(linalg.PickRows(m, some))
}
