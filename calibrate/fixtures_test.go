package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// analytic is an emulator in closed form. With a = weights_c · u, component c
// has the mean a + bend·sin a and the variance spread·(1.5 + cos a).
type analytic struct {
	space        design.Space
	basis        emulator.Basis
	weights      *mat.Dense
	bend, spread float64
}

func (e *analytic) Space() design.Space                          { return e.space }
func (e *analytic) Basis() *emulator.Basis                       { return &e.basis }
func (e *analytic) Sketch(dst emulator.Moments, unit *mat.Dense) { e.Components(dst, unit) }

func (e *analytic) Components(dst emulator.Moments, unit *mat.Dense) {
	d := len(e.space)
	for i := range linalg.Rows(unit) {
		for c := range linalg.Rows(e.weights) {
			w := e.weights.RawRowView(c)
			a := floats.Dot(w, unit.RawRowView(i))
			sin, cos := math.Sincos(a)
			dst.Mean.Set(i, c, a+e.bend*sin)
			if dst.Variance != nil {
				dst.Variance.Set(i, c, e.spread*(1.5+cos))
			}
			if dst.MeanGrad != nil {
				floats.ScaleTo(dst.MeanGrad.RawRowView(i)[c*d:(c+1)*d], 1+e.bend*cos, w)
			}
			if dst.VarianceGrad != nil {
				floats.ScaleTo(dst.VarianceGrad.RawRowView(i)[c*d:(c+1)*d], -e.spread*sin, w)
			}
		}
	}
}

// moments returns the mean and the dense covariance of the transformed observables.
func (e *analytic) moments(unit []float64) ([]float64, *mat.Dense) {
	k, m := e.basis.Vectors.Dims()
	z := emulator.Moments{Mean: mat.NewDense(1, k, nil), Variance: mat.NewDense(1, k, nil)}
	e.Components(z, mat.NewDense(1, len(unit), unit))
	var mean, cov mat.Dense
	mean.Mul(z.Mean, e.basis.Vectors)
	floats.Add(mean.RawRowView(0), e.basis.Centre)
	cov.Product(e.basis.Vectors.T(), mat.NewDiagDense(k, z.Variance.RawRowView(0)), e.basis.Vectors)
	cov.Add(&cov, mat.NewDiagDense(m, e.basis.Residual))
	if e.basis.Dropped != nil {
		var dropped mat.Dense
		dropped.Mul(e.basis.Dropped.T(), e.basis.Dropped)
		cov.Add(&cov, &dropped)
	}
	return mean.RawRowView(0), &cov
}

func normals(random *rand.Rand, r, c int, sd float64) *mat.Dense {
	a := mat.NewDense(r, c, nil)
	a.Apply(func(int, int, float64) float64 { return sd * random.NormFloat64() }, a)
	return a
}

func uniforms(seed uint64, r, c int) *mat.Dense {
	a, random := mat.NewDense(r, c, nil), rng.New(seed, "points")
	a.Apply(func(int, int, float64) float64 { return 0.01 + 0.98*random.Float64() }, a)
	return a
}

func numbered(prefix string, n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprint(prefix, i)
	}
	return list
}

func repeat(v float64, n int) []float64 { return slices.Repeat([]float64{v}, n) }

// problem is a random emulator of d parameters in [0, 1], k components, r
// dropped ones and m observables near 10, with data in groups of 10.
type problem struct {
	*analytic
	parameters []Parameter
	measured   Measurements
	model      ErrorModel
}

func newProblem(seed uint64, d, k, r, m int) *problem {
	random := rng.New(seed, "problem")
	p := &problem{analytic: &analytic{weights: normals(random, k, d, 1), bend: 0.5, spread: 0.01}}
	for _, name := range numbered("p", d) {
		p.parameters = append(p.parameters, Uniform(name, 0, 1))
	}
	p.space = Space(p.parameters)
	p.basis = emulator.Basis{
		Observables: numbered("y", m), Transforms: slices.Repeat([]emulator.Transform{emulator.Identity}, m),
		Centre: repeat(10, m), Vectors: normals(random, k, m, 0.5), Residual: repeat(0.002, m), Low: repeat(1, m), High: repeat(20, m),
	}
	if r > 0 {
		p.basis.Dropped = normals(random, r, m, 0.03)
	}
	z := emulator.Moments{Mean: mat.NewDense(1, k, nil)}
	p.Components(z, mat.NewDense(1, d, repeat(0.5, d)))
	basis := likelihood.NewBasis(&p.basis, lists.Indices(m))
	truth := basis.Latent.Predict(nil, z.Mean.RawRowView(0))
	p.measured = Measurements{Observables: p.basis.Observables, Sigma: repeat(0.3, m)}
	for i, y := range truth {
		p.measured.Values = append(p.measured.Values, y+0.3*random.NormFloat64())
		p.measured.Groups = append(p.measured.Groups, fmt.Sprint("g", i/10))
		p.measured.X = append(p.measured.X, float64(i%10))
	}
	return p
}

func (p *problem) posterior() *Posterior {
	return posteriorOf(p.parameters, expect.Must(Emulated(p.analytic, expect.Must(NewData(p.measured, p.model)))))
}

func posteriorOf(parameters []Parameter, terms ...*Term) *Posterior {
	return expect.Must(NewPosterior(expect.Must(NewPrior(parameters, Joint{})), terms...))
}

func logLikelihoods(p *Posterior, x *mat.Dense) []float64 {
	dst := make([]float64, linalg.Rows(x))
	return expect.Must(dst, p.LogLikelihood(dst, x))
}

// dense forms the whole matrix.
func dense(c covariance.Matrix) *mat.Dense {
	m := len(c.Diagonal)
	a := mat.NewDense(m, m, nil)
	for i := range m {
		unit := make([]float64, m)
		unit[i] = 1
		a.SetRow(i, c.Times(unit))
	}
	return a
}

// denseLogDensity is gonum's normal density, the reference for every projection.
func denseLogDensity(y, mean []float64, covariances ...mat.Matrix) float64 {
	sum := mat.NewDense(len(y), len(y), nil)
	for _, c := range covariances {
		sum.Add(sum, c)
	}
	normal, _ := distmv.NewNormal(mean, mat.NewSymDense(len(y), sum.RawMatrix().Data), nil)
	return normal.LogProb(y)
}

func calibrated(t *testing.T, p *Posterior, ess int) (*sampler.Result, []Summary) {
	t.Helper()
	r, err := p.Calibrate(t.Context(), sampler.Options{ESS: ess}, 1, sampler.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	return r, p.Summarise(r)
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	if !fault.IsInput(err) {
		t.Errorf("got %v, want an input fault with %q", err, words)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

// checkGradient compares f's gradient with central differences of its value.
func checkGradient(t *testing.T, f sampler.Gradient, x *mat.Dense) {
	t.Helper()
	const h = 1e-6
	n, d := x.Dims()
	grad, ignored := mat.NewDense(n, d, nil), mat.NewDense(n, d, nil)
	f(make([]float64, n), grad, x)
	for j := range d {
		shifted := func(by float64) []float64 {
			moved, values := mat.DenseCopyOf(x), make([]float64, n)
			for i := range n {
				moved.Set(i, j, x.At(i, j)+by)
			}
			f(values, ignored, moved)
			return values
		}
		up, down := shifted(h), shifted(-h)
		for i := range n {
			want := (up[i] - down[i]) / (2 * h)
			expect.Near(t, fmt.Sprintf("gradient %d of point %d", j, i), grad.At(i, j), want, 1e-5*(1+math.Abs(want))+1e-8*math.Abs(up[i]))
		}
	}
}
