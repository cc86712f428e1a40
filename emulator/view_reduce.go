package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

const (
	// viewTolerance is the share of the rows' typical error variance that each expansion may leave
	// to the next, cruder one. It is small, since adaptive waves make the error at the posterior far less than typical.
	viewTolerance = 1e-4
	// A likelihood costs the cube of the number of directions whose variance follows the parameters,
	// and the square of the number that only have a mean. Those of a fixed variance cost nothing once it is prepared.
	mostVaryingDirections, mostMeanDirections, mostFixedDirections = 48, 160, 128
	// A variance costs far more than a mean, so it is taken at no more than this many settings.
	mostWatchedSettings = 16
	// roundingVariance is the share of a row's variation that counts as error, even if the emulator states none.
	roundingVariance = 1e-16
)

// reduce finds the expansion that [Viewed] describes, and the basis that goes with it.
func (v *Viewed) reduce(s *survey, names []string) {
	rows, size := lists.Indices(len(names)), len(s.centre)
	typical := lists.Generate(size, func(a int) float64 { return s.covariances[a%s.k].At(a/s.k, a/s.k) })
	scale := lists.Map(rows, func(i int) float64 {
		return s.componentVariance(typical, i) + s.leftOut(i) + roundingVariance*s.meanVariance(i)
	})
	// The weight of an element of z is what a unit variance in it adds to the rows, in units of their errors.
	weights := make([]float64, size)
	for i := range rows {
		for c, loading := range s.loadings[s.output[i]] {
			s.at(weights, i)[c] += loading * loading * inverseOrZero(scale[i]) / float64(len(rows))
		}
	}

	left := slices.Clone(typical)
	varying, places := linalg.PivotedCholesky(left, weights, func(dst []float64, a int) { s.addCovariance(dst, 1, a) }, max(mostVaryingDirections, s.k), viewTolerance)
	for j, l := range varying {
		s.eliminate(l, places[j])
	}
	vectors := slices.Clone(varying)
	for range mostMeanDirections {
		l, a := s.leadingMean(weights)
		if l == nil {
			break
		}
		s.eliminate(l, a)
		vectors, places = append(vectors, l), append(places, a)
	}
	if vectors == nil { // the rows are constants
		vectors, places = [][]float64{make([]float64, size)}, []int{0}
	}
	v.adopt(s, vectors, places, len(varying), typical, weights)

	b := s.basis
	observe := func(z []float64) []float64 { return lists.Map(rows, func(i int) float64 { return s.observe(z, i) }) }
	v.basis = Basis{
		Observables: names, Vectors: linalg.Stack(lists.Map(vectors, observe)), Certain: len(vectors) - len(varying), Centre: observe(s.centre),
		Transforms: lists.Map(s.output, func(o int) Transform { return b.Transforms[s.stencils[o].Places[0]] }),
		Low:        s.extremes(b.Low, floats.Min), High: s.extremes(b.High, floats.Max),
	}
	floats.Add(v.basis.Centre, lists.Map(s.output, func(o int) float64 { return s.stencils[o].Value(b.Centre) }))

	// The means were fitted at the probes, so they miss by more elsewhere.
	s.means.Scale(meanProbes/float64(meanProbes-v.basis.Certain), s.means)
	v.basis.Residual = lists.Map(rows, func(i int) float64 { return s.componentVariance(left, i) + s.meanVariance(i) + s.leftOut(i) })
	v.basis.Dropped = lowRank(v.basis.Residual, scale, func(dst []float64, j int) {
		copy(dst, observe(s.remainder(varying, j)))
		s.addLeftOut(dst, j)
	})
}

// eliminate takes from each probe's mean the multiple of l that leaves nothing in place a.
func (s *survey) eliminate(l []float64, a int) {
	for p := range meanProbes {
		z := s.means.RawRowView(p)
		floats.AddScaled(z, -z[a]/l[a], l)
		z[a] = 0
	}
}

// leadingMean is a step of a pivoted Cholesky factorisation of the means' covariance over the probes. It works
// on the means themselves, since they can be too large beside the errors to be squared. It returns nil if none is needed.
func (s *survey) leadingMean(weights []float64) (l []float64, a int) {
	variances := make([]float64, len(weights))
	for p := range meanProbes {
		for a, z := range s.means.RawRowView(p) {
			variances[a] += weights[a] * z * z / meanProbes
		}
	}
	if !(floats.Sum(variances) > viewTolerance) {
		return nil, 0
	}
	a, l = floats.MaxIdx(variances), make([]float64, len(weights))
	for p := range meanProbes {
		floats.AddScaled(l, s.means.At(p, a)/meanProbes, s.means.RawRowView(p))
	}
	floats.Scale(1/math.Sqrt(l[a]), l)
	return l, a
}

// remainder returns the covariance of z with row j that the expansion leaves out: of
// the errors beyond the varying vectors, and of the means beyond all vectors.
func (s *survey) remainder(varying [][]float64, j int) []float64 {
	z := make([]float64, len(s.centre))
	for c, loading := range s.loadings[s.output[j]] {
		s.addCovariance(z, loading, s.setting[j]*s.k+c)
	}
	for _, l := range varying {
		floats.AddScaled(z, -s.observe(l, j), l)
	}
	for p := range meanProbes {
		floats.AddScaled(z, s.observe(s.means.RawRowView(p), j)/meanProbes, s.means.RawRowView(p))
	}
	return z
}

// adopt keeps what predictions need of the vectors, whose pivots are in these places and of
// which so many have a variance. That is 1 where the variances of z are typical. Elsewhere it
// is their ratio to the typical ones, averaged over the settings on which the vector acts.
func (v *Viewed) adopt(s *survey, vectors [][]float64, places []int, varying int, typical, weights []float64) {
	var settings []int
	v.lower = mat.NewDense(len(places), len(places), nil)
	for j, a := range places {
		if !slices.Contains(settings, a/s.k) {
			settings = append(settings, a/s.k)
		}
		v.pivots = append(v.pivots, pivot{slices.Index(settings, a/s.k), a % s.k, s.centre[a]})
		for i, l := range vectors[:j+1] {
			v.lower.Set(j, i, l[a])
		}
		if v.lower.At(j, j) == 0 {
			v.lower.Set(j, j, 1)
		}
	}
	v.settings, v.watched = lists.Pick(s.settings, settings), min(len(settings), mostWatchedSettings)
	v.nearest = lists.Map(s.settings, func(setting []float64) int {
		return floats.MinIdx(lists.Map(v.settings[:v.watched], func(other []float64) float64 { return floats.Distance(setting, other, 2) }))
	})
	for j, l := range vectors[:varying] {
		c, spread := v.pivots[j].component, make([]float64, v.watched)
		for setting, nearest := range v.nearest {
			a := setting*s.k + c
			spread[nearest] += weights[a] * l[a] * l[a]
		}
		floats.Scale(1/floats.Sum(spread), spread)
		floats.Mul(spread, lists.Map(settings[:v.watched], func(setting int) float64 { return inverseOrZero(typical[setting*s.k+c]) }))
		v.spread = append(v.spread, spread)
	}
}
