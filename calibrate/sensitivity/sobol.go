package sensitivity

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// Index holds the Sobol indices of one observable and one parameter, with their
// Monte Carlo standard errors. Those of a constant observable are zero.
type Index struct {
	Observable string `json:"observable"`
	Parameter  string `json:"parameter"`
	// First is the share of the variance that the parameter explains alone, and
	// Total the share in which it has any part.
	First      float64 `json:"first"`
	Total      float64 `json:"total"`
	FirstError float64 `json:"first_error"`
	TotalError float64 `json:"total_error"`
}

const (
	// replicates is the number of independently scrambled sequences, whose scatter gives the errors.
	replicates = 16
	// chunk is the number of points predicted at once.
	chunk = 128
	// flat is the relative spread below which an observable varies by rounding alone.
	flat = 1e-12
	// By default there are leastSamples, or more where few parameters keep the cost at defaultPredictions.
	leastSamples, defaultPredictions = 8192, 160_000
)

// Sobol returns the indices over the prior, observable by observable, from about
// samples × (parameters + 2) predictions. With two samples A and B, and Aⱼ for A
// with column j from B, the estimators are (Saltelli et al. 2010, table 2)
//
//	first = ⟨f(B) (f(Aⱼ) − f(A))⟩ / V,   total = ⟨(f(Aⱼ) − f(A))²⟩ / 2V.
//
// The indices are defined for independent parameters, so a prior that ties them
// is replaced by the product of its marginals. Zero samples stands for a default.
func Sobol(ctx context.Context, prior *calibrate.Prior, model Model, samples int, seed uint64) ([]Index, error) {
	parameters := prior.Parameters()
	samples = cmp.Or(samples, max(leastSamples, defaultPredictions/(len(parameters)+2)))
	n := max(2, (samples+replicates-1)/replicates)
	centre, err := typical(model, prior.Sample(chunk, seed))
	if err != nil {
		return nil, err
	}
	all := make([]*sums, replicates)
	err = parallel.Try(ctx, replicates, func(r int) error {
		a, b := pairs(prior, n, rng.Seed(seed, "sobol", r))
		all[r] = newSums(centre, len(parameters))
		for from := 0; from < n; from += chunk {
			part := func(x *mat.Dense) *mat.Dense {
				return mat.DenseCopyOf(x.Slice(from, min(from+chunk, n), 0, len(parameters)))
			}
			if err := errors.Join(ctx.Err(), all[r].add(model, part(a), part(b))); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var indices []Index
	for i, observable := range model.Observables {
		variances := across(all, func(s *sums) float64 { return s.variance(i) })
		variance := stat.Mean(variances, nil)
		if math.IsNaN(variance) {
			return nil, errors.New("the model fails over nearly all of the prior")
		}
		for j, p := range parameters {
			index := Index{Observable: observable, Parameter: p.Name}
			if math.Sqrt(variance) > flat*math.Abs(centre[i]) {
				index.First, index.FirstError = ratio(across(all, func(s *sums) float64 { return s.first.At(j, i) / max(1, s.pairs[j]) }), variances)
				index.Total, index.TotalError = ratio(across(all, func(s *sums) float64 { return s.total.At(j, i) / max(1, s.pairs[j]) }), variances)
			}
			indices = append(indices, index)
		}
	}
	return indices, nil
}

func across(all []*sums, value func(*sums) float64) []float64 {
	values := make([]float64, len(all))
	for r, s := range all {
		values[r] = value(s)
	}
	return values
}

// ratio returns the ratio of two means and its standard error. It overwrites top.
func ratio(top, bottom []float64) (value, err float64) {
	value = floats.Sum(top) / floats.Sum(bottom)
	floats.AddScaled(top, -value, bottom)
	return value, stat.StdErr(stat.StdDev(top, nil), float64(len(top))) / stat.Mean(bottom, nil)
}

func usable(y []float64) bool { return numeric.Finite(floats.Sum(y)) }

// typical returns the mean prediction. Subtracting it keeps the estimators' noise low.
func typical(model Model, points *mat.Dense) ([]float64, error) {
	y, err := model.Predict(points)
	if err != nil {
		return nil, err
	}
	mean, count := make([]float64, len(model.Observables)), 0.0
	for i := range y.RawMatrix().Rows {
		if row := y.RawRowView(i); usable(row) {
			floats.Add(mean, row)
			count++
		}
	}
	floats.Scale(1/count, mean)
	return mean, nil
}

// pairs returns two samples of n points, all of whose columns are independent.
func pairs(prior *calibrate.Prior, n int, seed uint64) (a, b *mat.Dense) {
	d, random := len(prior.Parameters()), rng.New(seed, "pairs")
	if prior.Tied() {
		x := prior.Sample(2*n, seed)
		for j := range d {
			column := mat.Col(nil, j, x)
			random.Shuffle(len(column), func(i, k int) { column[i], column[k] = column[k], column[i] })
			x.SetCol(j, column)
		}
		return mat.DenseCopyOf(x.Slice(0, n, 0, d)), mat.DenseCopyOf(x.Slice(n, 2*n, 0, d))
	}
	unit := mat.NewDense(n, 2*d, nil)
	samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(2*d, nil), Src: random}.Sample(unit)
	half := func(from int) *mat.Dense {
		x := mat.NewDense(n, d, nil)
		prior.FromUnit(x, mat.DenseCopyOf(unit.Slice(0, n, from, from+d)))
		return prior.Values(x)
	}
	return half(0), half(d)
}

// sums are one replicate's totals over the points at which the model works.
type sums struct {
	centre, values, squares []float64 // by observable
	count                   float64
	first, total            *mat.Dense // parameters × observables
	pairs                   []float64  // by parameter
}

func newSums(centre []float64, d int) *sums {
	m := len(centre)
	return &sums{
		centre: centre, values: make([]float64, m), squares: make([]float64, m),
		first: mat.NewDense(d, m, nil), total: mat.NewDense(d, m, nil), pairs: make([]float64, d),
	}
}

func (s *sums) variance(i int) float64 {
	mean := s.values[i] / s.count
	return max(0, s.squares[i]-s.count*mean*mean) / (s.count - 1)
}

func (s *sums) add(model Model, a, b *mat.Dense) error {
	fa, errA := model.Predict(a)
	fb, errB := model.Predict(b)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	n, d := a.Dims()
	both := slices.Repeat([]bool{true}, n)
	for k := range n {
		for _, y := range [][]float64{fa.RawRowView(k), fb.RawRowView(k)} {
			if !usable(y) {
				both[k] = false
				continue
			}
			s.count++
			for i, centre := range s.centre {
				s.values[i] += y[i] - centre
				s.squares[i] += (y[i] - centre) * (y[i] - centre)
			}
		}
	}
	for j := range d {
		mixed := mat.DenseCopyOf(a)
		mixed.SetCol(j, mat.Col(nil, j, b))
		f, err := model.Predict(mixed)
		if err != nil {
			return err
		}
		first, total := s.first.RawRowView(j), s.total.RawRowView(j)
		for k := range n {
			y, ya, yb := f.RawRowView(k), fa.RawRowView(k), fb.RawRowView(k)
			if !both[k] || !usable(y) {
				continue
			}
			s.pairs[j]++
			for i, centre := range s.centre {
				change := y[i] - ya[i]
				first[i] += (yb[i] - centre) * change
				total[i] += change * change / 2
			}
		}
	}
	return nil
}
