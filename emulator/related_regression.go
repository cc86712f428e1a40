package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/optimise"
)

// pooledRuns are n runs of m transformed observables, with what a relative says of them.
type pooledRuns struct {
	unit     *mat.Dense // n × d
	y, noise *mat.Dense // n × m values, and the variances of their known noise
	// The others are nil without a relative: its values and their variances, its n × k
	// standardised components, and some of its predictions elsewhere.
	r, rNoise, z, shapes *mat.Dense
	paired               int
}

// thinned keeps at most so many evenly spaced runs.
func (p pooledRuns) thinned(most int) pooledRuns {
	for _, m := range []**mat.Dense{&p.unit, &p.y, &p.noise, &p.r, &p.rNoise, &p.z} {
		if *m != nil {
			*m = numeric.Thin(*m, most)
		}
	}
	return p
}

// remainder returns y − ρ ∘ r, and the variances of its known noise.
func (p pooledRuns) remainder(factors []float64) (left, known *mat.Dense) {
	left, known = mat.DenseCopyOf(p.y), mat.DenseCopyOf(p.noise)
	if p.r != nil {
		left.Apply(func(i, j int, y float64) float64 { return y - factors[j]*p.r.At(i, j) }, left)
		known.Apply(func(i, j int, v float64) float64 { return v + factors[j]*factors[j]*p.rNoise.At(i, j) }, known)
	}
	return left, known
}

// pooled is a regression in which the observables share all that a few runs cannot tell of each:
//
//	yⱼ = ρⱼ rⱼ + aⱼ + bⱼ·z + fⱼ(x),   ρⱼ ~ N(μ, τ²),   bⱼ ~ N(0, sⱼ² β I),   fⱼ ~ GP(0, sⱼ² κ).
//
// The kernel κ has a linear, a Matérn and a white part. Its constants, β, μ and τ are
// found by empirical Bayes, over all the observables together.
type pooled struct {
	pooledRuns
	*projector
	// known is each run's known noise, in units of sⱼ².
	known []float64

	mean, spread float64   // μ and τ²
	factors      []float64 // ρ
	variances    []float64 // s²
	// coefficients has a in its first row, and b below. misses are the leave-one-out residuals.
	coefficients, misses *mat.Dense
}

// projector holds, for one kernel, the precision Q of the runs once a and b are integrated out.
type projector struct {
	hyper     gp.Hyperparameters
	process   *gp.GP
	precision *mat.Dense
	// estimator turns values into the posterior mean of a and b.
	estimator *mat.Dense
	logDet    float64
}

// The constants of the kernel, as logarithms. The variances are relative to the Matérn part's.
const (
	linearPart = iota
	relativePart
	whitePart
	commonLength
	ownLengths // one factor on it for each parameter
)

func newPooled(runs pooledRuns) (*pooled, error) {
	n, m := runs.y.Dims()
	p := &pooled{pooledRuns: runs, known: make([]float64, n), mean: 1, spread: 1, factors: make([]float64, m)}
	constants, steps := pooledPrior(runs.unit.RawMatrix().Cols)
	for round := range pooledRounds + 1 {
		if round > 0 {
			p.weighNoise()
			optimise.Compass(p.sample().logPosterior, constants, steps, pooledHalvings)
		}
		var err error
		if p.projector, err = p.project(constants); err != nil {
			return nil, err
		}
		p.regress()
	}
	return p, nil
}

// weighNoise expresses each run's known noise in units of the variances so far.
func (p *pooled) weighNoise() {
	_, known := p.remainder(p.factors)
	for i, row := range linalg.RowViews(known) {
		p.known[i] = numeric.Median(floats.DivTo(row, row, p.variances))
	}
}

// sample returns the regression of some evenly spaced observables, which suffice to choose the kernel.
func (p pooled) sample() *pooled {
	m := len(p.factors)
	columns := lists.Generate(min(m, sharedObservables), func(k int) int { return k * m / min(m, sharedObservables) })
	p.y, p.r, p.variances = linalg.PickColumns(p.y, columns), linalg.PickColumns(p.r, columns), lists.Pick(p.variances, columns)
	return &p
}

// project applies Woodbury's identity: with P the process's precision, H = (1, z) and
// Λ = diag(0, 1/β, …), Q = P − PH(Λ + HᵀPH)⁻¹HᵀP.
func (p *pooled) project(constants []float64) (*projector, error) {
	n, d := p.unit.Dims()
	linear, relative, white := math.Exp(constants[linearPart]), math.Exp(constants[relativePart]), math.Exp(constants[whitePart])
	total := 1 + linear + relative + white
	q := &projector{hyper: gp.Hyperparameters{
		Amplitude: 1 / total, Noise: white/total + leastWhite, Trend: linear / total * 12 / float64(d), // a coordinate has the variance 1/12
		Lengths: lists.Map(constants[ownLengths:], func(own float64) float64 {
			return math.Exp(constants[commonLength]+own) * distanceLength * math.Sqrt(float64(d))
		}),
	}}
	var err error
	if q.process, err = gp.New(roughKernel, gp.Data{X: p.unit, Y: make([]float64, n), Noise: slices.Clone(p.known)}, q.hyper); err != nil {
		return nil, err
	}
	q.precision, q.logDet = q.process.Precision(), -2*q.process.LogLikelihood()

	regressors := p.regressors()
	weighted := linalg.Mul(regressors.T(), q.precision)
	normal := linalg.Mul(weighted, regressors)
	k := linalg.Rows(normal)
	for c := 1; c < k; c++ {
		normal.Set(c, c, normal.At(c, c)+total/relative)
		q.logDet += math.Log(relative / total)
	}
	var factor mat.Cholesky
	q.estimator = new(mat.Dense)
	if !factor.Factorize(mat.NewSymDense(k, normal.RawMatrix().Data)) {
		return nil, gp.ErrSingular
	}
	_ = factor.SolveTo(q.estimator, weighted) // it only warns of the condition number
	q.logDet += factor.LogDet()
	q.precision.Sub(q.precision, linalg.Mul(weighted.T(), q.estimator))
	return q, nil
}

// regressors returns H.
func (p *pooled) regressors() *mat.Dense {
	return linalg.Beside(mat.NewDense(len(p.known), 1, slices.Repeat([]float64{1}, len(p.known))), p.z)
}

// products holds Qy and Qr, and for each observable yᵀQy, rᵀQy and rᵀQr.
type products struct {
	qy, qr     *mat.Dense
	yy, ry, rr []float64
}

func (p *pooled) products(q *projector) (s products) {
	y, r := mat.DenseCopyOf(p.y), mat.NewDense(len(p.known), p.y.RawMatrix().Cols, nil)
	if centreColumns(y); p.r != nil {
		r.Copy(p.r)
		centreColumns(r)
	}
	sums := func(a, b *mat.Dense) []float64 {
		var product mat.Dense
		product.MulElem(a, b)
		means := linalg.ColumnMeans(&product)
		return floats.ScaleTo(means, float64(len(p.known)), means)
	}
	s.qy, s.qr = linalg.Mul(q.precision, y), linalg.Mul(q.precision, r)
	s.yy, s.ry, s.rr = sums(y, s.qy), sums(r, s.qy), sums(r, s.qr)
	return s
}

// logPosterior is that of the kernel's constants, with each ρⱼ integrated out and each sⱼ at its
// best. The observables are correlated, so together they count as only a few.
func (p *pooled) logPosterior(constants []float64) (sum float64) {
	q, err := p.project(constants)
	if err != nil {
		return math.Inf(-1)
	}
	s, n, m := p.products(q), float64(len(p.known)), float64(len(p.variances))
	for j, variance := range p.variances {
		ridge, cross := variance/p.spread, s.ry[j]-p.mean*s.rr[j]
		misfit := s.yy[j] - p.mean*(s.ry[j]+cross) - cross*cross/(ridge+s.rr[j])
		sum -= (n-1)*math.Log(max(misfit, exactShare*s.yy[j])) + math.Log1p(s.rr[j]/ridge) + q.logDet
	}
	sum *= min(m, independentObservables) / m
	centre, sd := pooledPrior(len(constants) - ownLengths)
	for k, x := range constants {
		z := (x - centre[k]) / sd[k]
		sum -= z * z
	}
	if math.IsNaN(sum) {
		return math.Inf(-1)
	}
	return sum / 2
}

// freedom is the number of degrees of freedom in an observable's residuals.
func (p *pooled) freedom() float64 {
	if p.r == nil {
		return float64(len(p.known) - 1)
	}
	return float64(len(p.known) - 2)
}

// regress finds all but the kernel.
func (p *pooled) regress() {
	s, m := p.products(p.projector), len(p.factors)
	shares := make([]float64, m) // of yᵀQy, that least squares leaves
	for j := range shares {
		if shares[j] = 1; s.rr[j] > 0 {
			shares[j] = max(exactShare, 1-s.ry[j]*s.ry[j]/(s.rr[j]*s.yy[j]))
		}
	}
	// One degree of freedom is borrowed from the typical observable (Smyth 2004).
	typical, freedom := numeric.Median(slices.Clone(shares)), p.freedom()
	p.variances = make([]float64, m)
	for j, share := range shares {
		p.variances[j] = max(s.yy[j]*(share+typical/freedom)/(freedom+1), leastVariance)
	}
	spread := 1.0
	if p.r != nil {
		spread = p.shrink(s)
	}
	left, _ := p.remainder(p.factors)
	p.coefficients, p.misses = linalg.Mul(p.estimator, left), new(mat.Dense)
	// Integrating ρ out changes Q by rank one, and a run's residual is then (Qe)ᵢ/Qᵢᵢ as ever.
	p.misses.Apply(func(i, j int, qy float64) float64 {
		qr := s.qr.At(i, j)
		diagonal := p.precision.At(i, i) - qr*qr/(p.variances[j]/spread+s.rr[j])
		return (qy - p.factors[j]*qr) / max(diagonal, exactShare*p.precision.At(i, i))
	}, s.qy)
}

// shrink finds μ, τ² and the factors by expectation-maximisation. It returns the variance of a factor about μ's estimate.
func (p *pooled) shrink(s products) float64 {
	const iterations = 50
	m, precision := float64(len(p.factors)), 0.0
	for range iterations {
		sum := 1 / factorMeanVariance
		precision = sum
		for j, variance := range p.variances {
			weight := 1 / (variance + p.spread*s.rr[j])
			sum, precision = sum+weight*s.ry[j], precision+weight*s.rr[j]
		}
		p.mean = sum / precision
		deviations := make([]float64, len(p.factors))
		for j, variance := range p.variances {
			ridge := variance / p.spread
			p.factors[j] = (s.ry[j] + ridge*p.mean) / (s.rr[j] + ridge)
			offset := p.factors[j] - p.mean
			deviations[j] = offset*offset + variance/(s.rr[j]+ridge)
		}
		p.spread = (m*stat.Mean(deviations, nil) + factorSpread*factorSpread*p.mean*p.mean) / (m + 1)
	}
	return p.spread + m/min(m, independentObservables)/precision
}

// leftOut returns the leave-one-out predictions of values whose residuals are those of y.
func (p *pooled) leftOut(values *mat.Dense) *mat.Dense {
	var means mat.Dense
	means.Sub(values, p.misses)
	return &means
}
