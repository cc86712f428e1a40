package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// flat is a likelihood under a uniform prior on a box, perhaps cut by a constraint.
type flat struct {
	low, high []float64
	// like returns the log likelihood and fills grad.
	like func(grad, x []float64) float64
	// allowed is the constraint, which keeps the share kept of the box.
	allowed func(x []float64) bool
	kept    float64
}

func cube(dim int, low, high float64, like func(grad, x []float64) float64) flat {
	return flat{low: slices.Repeat([]float64{low}, dim), high: slices.Repeat([]float64{high}, dim), like: like, kept: 1}
}

func (f flat) Bounds() (low, high []float64) { return f.low, f.high }

func (f flat) FromUnit(dst, unit *mat.Dense) {
	dst.Apply(func(_, j int, u float64) float64 { return f.low[j] + u*(f.high[j]-f.low[j]) }, unit)
}

func (f flat) logVolume() float64 {
	sum := math.Log(f.kept)
	for j := range f.low {
		sum += math.Log(f.high[j] - f.low[j])
	}
	return sum
}

func (f flat) LogPrior(dst []float64, x *mat.Dense) {
	density := -f.logVolume()
	for i := range dst {
		if dst[i] = density; f.allowed != nil && !f.allowed(x.RawRowView(i)) {
			dst[i] = math.Inf(-1)
		}
	}
}

func (f flat) LogLikelihood(dst []float64, x *mat.Dense) error {
	grad := make([]float64, len(f.low))
	for i := range dst {
		if f.allowed != nil && !f.allowed(x.RawRowView(i)) {
			panic("the likelihood was asked about a point outside the prior")
		}
		dst[i] = f.like(grad, x.RawRowView(i))
	}
	return nil
}

// smooth adds exact gradients.
type smooth struct{ flat }

func (s smooth) Gradients() (prior, likelihood Gradient) {
	return func(dst []float64, grad, x *mat.Dense) {
			s.LogPrior(dst, x)
			grad.Zero()
		}, func(dst []float64, grad, x *mat.Dense) {
			grad.Zero()
			for i := range dst {
				dst[i] = s.like(grad.RawRowView(i), x.RawRowView(i))
			}
		}
}

// approximated adds an approximation that is wrong by a ripple along the first parameter.
type approximated struct {
	smooth
	ripple, waves float64
}

func (approximated) Approximates() bool { return true }

func (s approximated) Approximate(*mat.Dense, bool) Approximation {
	_, exact := s.Gradients()
	return Approximation{Error: s.ripple / math.Sqrt2, Cost: 0.05, Likelihood: func(dst []float64, grad, x *mat.Dense) {
		if grad == nil {
			grad = mat.DenseCopyOf(x)
		}
		exact(dst, grad, x)
		for i := range dst {
			sin, cos := math.Sincos(s.waves * x.At(i, 0))
			dst[i] += s.ripple * sin
			grad.RawRowView(i)[0] += s.ripple * s.waves * cos
		}
	}}
}

// logNormal returns log N(x; mean, sd²) and its derivative.
func logNormal(x, mean, sd float64) (value, slope float64) {
	u := (x - mean) / sd
	return -u*u/2 - math.Log(sd) - numeric.LogSqrt2Pi, -u / sd
}

// A shape is a target with known answers.
type shape struct {
	name string
	flat
	mean, sd    []float64 // of the leading parameters
	logEvidence float64
}

// normalised is a shape whose likelihood integrates to one over the box.
func normalised(name string, f flat, mean, sd []float64) shape {
	return shape{name, f, mean, sd, -f.logVolume()}
}

// correlated is a Gaussian of unit variances in which neighbours correlate by 0.9.
func correlated(dim int) shape {
	const rho = 0.9
	f := cube(dim, -6, 8, func(grad, x []float64) (sum float64) {
		sum, grad[0] = logNormal(x[0], 1, 1)
		for j := 1; j < dim; j++ {
			value, slope := logNormal(x[j], 1+rho*(x[j-1]-1), math.Sqrt(1-rho*rho))
			sum, grad[j], grad[j-1] = sum+value, slope, grad[j-1]-rho*slope
		}
		return sum
	})
	ones := slices.Repeat([]float64{1}, dim)
	return normalised("correlated", f, ones, ones)
}

// boundary is an exponential against a lower bound, and a flat parameter.
func boundary() shape {
	f := cube(2, 0, 1, func(grad, x []float64) float64 {
		grad[0] = -20
		return math.Log(20) - 20*x[0]
	})
	return normalised("boundary", f, []float64{0.05, 0.5}, []float64{0.05, math.Sqrt(1.0 / 12)})
}

// banana has x ~ N(0, 1) and y ~ N(bend·x², width²).
func banana(bend, width float64) shape {
	f := flat{low: []float64{-6, -4}, high: []float64{6, 4 + 36*bend}, kept: 1, like: func(grad, x []float64) float64 {
		a, slopeA := logNormal(x[0], 0, 1)
		b, slopeB := logNormal(x[1], bend*x[0]*x[0], width)
		grad[0], grad[1] = slopeA-2*bend*x[0]*slopeB, slopeB
		return a + b
	}}
	return normalised("banana", f, []float64{0, bend}, []float64{1, math.Sqrt(2*bend*bend + width*width)})
}

// twoModes has weight 0.3 at −5 with sd narrow, and 0.7 at +5 with sd 0.3, in every parameter.
func twoModes(dim int, narrow float64) shape {
	const wide = 0.3
	f := cube(dim, -10, 10, func(grad, x []float64) float64 {
		a, b := math.Log(0.3)-float64(dim)*(math.Log(narrow)+numeric.LogSqrt2Pi), math.Log(0.7)-float64(dim)*(math.Log(wide)+numeric.LogSqrt2Pi)
		for _, v := range x {
			a, b = a-(v+5)*(v+5)/(2*narrow*narrow), b-(v-5)*(v-5)/(2*wide*wide)
		}
		total := max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
		share := math.Exp(a - total)
		for j, v := range x {
			grad[j] = -share*(v+5)/(narrow*narrow) - (1-share)*(v-5)/(wide*wide)
		}
		return total
	})
	return normalised("two modes", f, []float64{2}, []float64{math.Sqrt(21 + 0.3*narrow*narrow + 0.7*wide*wide)})
}

// plateau is 20 on the middle fifth of [−1, 1]² in each direction, and 1 around it.
func plateau() shape {
	f := cube(2, -1, 1, func(_, x []float64) float64 {
		if max(math.Abs(x[0]), math.Abs(x[1])) < 0.2 {
			return math.Log(20)
		}
		return 0
	})
	const evidence = 1 + 19*0.04
	return shape{"plateau", f, []float64{0}, []float64{math.Sqrt((1 + 19*0.04*0.04) / 3 / evidence)}, math.Log(evidence)}
}

// needle is a Gaussian whose sd is 1e-4 of the prior's range.
func needle(dim int) shape {
	f := cube(dim, 0, 1, func(grad, x []float64) (sum float64) {
		for j, v := range x {
			value, slope := logNormal(v, 0.3, 1e-4)
			sum, grad[j] = sum+value, slope
		}
		return sum
	})
	return normalised("needle", f, slices.Repeat([]float64{0.3}, dim), slices.Repeat([]float64{1e-4}, dim))
}

// skewed has independent parameters whose logarithms are N(0, 0.6²).
func skewed(dim int) shape {
	const width = 0.6
	f := cube(dim, 0, 40, func(grad, x []float64) (sum float64) {
		for j, v := range x {
			value, slope := logNormal(math.Log(v), 0, width)
			sum, grad[j] = sum+value-math.Log(v), (slope-1)/v
		}
		return sum
	})
	f.low = slices.Repeat([]float64{-40}, dim) // far off, so that the bound does not straighten the tail
	mean := math.Exp(width * width / 2)
	return normalised("skewed", f, []float64{mean, mean}, slices.Repeat([]float64{mean * math.Sqrt(math.Expm1(width*width))}, 2))
}

// spike is a needle on a plateau that holds no mass, and gives no hint of it.
func spike() shape {
	s := needle(1)
	like := s.like
	s.like = func(grad, x []float64) float64 {
		value := like(grad, x)
		if value < -20 {
			value, grad[0] = -20, 0
		}
		return value
	}
	return s
}

// lattice has a mode at ±1 in each of five parameters.
func lattice() shape {
	f := cube(5, -2, 2, func(grad, x []float64) (sum float64) {
		for j, v := range x {
			value, slope := logNormal(math.Abs(v), 1, 0.03)
			sum, grad[j] = sum+value-math.Ln2, slope*math.Copysign(1, v)
		}
		return sum
	})
	return normalised("lattice", f, make([]float64, 5), slices.Repeat([]float64{1}, 5))
}

// funnel has v ~ N(0, 1.5²) and further parameters of sd exp(v/2).
func funnel(dim int) shape {
	f := cube(dim, -60, 60, func(grad, x []float64) (sum float64) {
		sum, grad[0] = logNormal(x[0], 0, 1.5)
		sd := math.Exp(x[0] / 2)
		for j := 1; j < dim; j++ {
			value, slope := logNormal(x[j], 0, sd)
			sum, grad[j], grad[0] = sum+value, slope, grad[0]-(1+slope*x[j])/2
		}
		return sum
	})
	f.low[0], f.high[0] = -8, 8
	return normalised("funnel", f, []float64{0}, []float64{1.5})
}

// ordered is a unit Gaussian under the constraint x < y.
func ordered() shape {
	f := cube(2, -6, 6, func(grad, x []float64) float64 {
		a, slopeA := logNormal(x[0], 0, 1)
		b, slopeB := logNormal(x[1], 0, 1)
		grad[0], grad[1] = slopeA, slopeB
		return a + b
	})
	f.allowed, f.kept = func(x []float64) bool { return x[0] < x[1] }, 0.5
	mean, sd := 1/math.SqrtPi, math.Sqrt(1-1/math.Pi)
	return shape{"ordered", f, []float64{-mean, mean}, []float64{sd, sd}, math.Log(0.5) - f.logVolume()}
}

// lowered is a shape with its log likelihood lowered by a constant.
func lowered(s shape, by float64) shape {
	like := s.like
	s.like = func(grad, x []float64) float64 { return like(grad, x) - by }
	s.name, s.logEvidence = "lowered", s.logEvidence-by
	return s
}

// emulated is like a calibration: 17 parameters, of which the data pin down
// seven slightly curved combinations and leave the rest nearly flat.
func emulated() approximated {
	const dim = 17
	widths := []float64{0.02, 0.03, 0.04, 0.06, 0.08, 0.12, 0.2}
	var mix [7][dim]float64
	for c := range mix {
		for j := range dim {
			mix[c][j] = math.Sin(float64(7*c*j+3*c+j)) / float64(2+j)
		}
		mix[c][c]++
	}
	f := cube(dim, -0.5, 0.5, func(grad, x []float64) (sum float64) {
		clear(grad)
		for c, width := range widths {
			value, slope := logNormal(linalg.Dot(mix[c][:], x)+0.5*x[c+3]*x[c+8], 0.1, width)
			for j, m := range mix[c] {
				grad[j] += slope * m
			}
			sum, grad[c+3], grad[c+8] = sum+value, grad[c+3]+slope*0.5*x[c+8], grad[c+8]+slope*0.5*x[c+3]
		}
		return sum
	})
	return approximated{smooth{f}, 0.5, 20}
}

// conjugate has unbounded and half-bounded priors, and no gradients: x ~ N(0, 1)
// measured as 1 ± 0.5, and y and −z ~ Exp(1), each with a likelihood e^−|·|.
type conjugate struct{}

func (conjugate) Bounds() (low, high []float64) {
	inf := math.Inf(1)
	return []float64{-inf, 0, -inf}, []float64{inf, inf, 0}
}

func (conjugate) FromUnit(dst, unit *mat.Dense) {
	for i := range unit.RawMatrix().Rows {
		u := unit.RawRowView(i)
		dst.SetRow(i, []float64{distuv.UnitNormal.Quantile(u[0]), -math.Log1p(-u[1]), math.Log(u[2])})
	}
}

func (conjugate) LogPrior(dst []float64, x *mat.Dense) {
	for i := range dst {
		dst[i] = distuv.UnitNormal.LogProb(x.At(i, 0)) - x.At(i, 1) + x.At(i, 2)
	}
}

func (conjugate) LogLikelihood(dst []float64, x *mat.Dense) error {
	for i := range dst {
		value, _ := logNormal(1, x.At(i, 0), 0.5)
		dst[i] = value - x.At(i, 1) + x.At(i, 2)
	}
	return nil
}

func conjugateAnswers() shape {
	logEvidence, _ := logNormal(1, 0, math.Sqrt(1.25))
	return shape{name: "conjugate", mean: []float64{0.8, 0.5, -0.5}, sd: []float64{math.Sqrt(0.2), 0.5, 0.5}, logEvidence: logEvidence + math.Log(0.25)}
}
