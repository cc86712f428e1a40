package calibrate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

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
		shared, err := c.newCell(out.Points, cells[k])
		if err != nil {
			return err
		}
		random := rng.New(seed, "cell", k)
		for some := range slices.Chunk(cells[k], max(1, numbersAtOnce/width)) {
			e, delta, err := shared.draw(some, random)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			for a, i := range some {
				y := c.mean(i)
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
		}
		return nil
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
