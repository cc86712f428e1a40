package calibrate

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

// study is a simulator of m observables, its design and its data.
type study struct {
	parameters []Parameter
	runs, m    int
	simulate   func(j int, theta []float64) float64
	// scatter is added to every output, and declared as its error or not.
	scatter  float64
	declared bool
	options  emulator.Options
}

func (s study) table() emulator.Runs {
	space, random := Space(s.parameters), rng.New(1, "runs")
	runs := emulator.Runs{Space: space, Observables: numbered("y", s.m), Y: mat.NewDense(s.runs, s.m, nil)}
	runs.X = space.FromUnit(design.LatinHypercube(s.runs, len(space), random))
	runs.Y.Apply(func(i, j int, _ float64) float64 {
		return s.simulate(j, runs.X.RawRowView(i)) + s.scatter*random.NormFloat64()
	}, runs.Y)
	if s.declared {
		runs.Errors = mat.NewDense(s.runs, s.m, repeat(s.scatter, s.runs*s.m))
	}
	return runs
}

func (s study) train(t *testing.T) *emulator.Model {
	return expect.Must(emulator.Fit(t.Context(), s.table(), s.options, nil, nil))
}

// exact returns the simulator's mean at theta as data with the given error.
func (s study) exact(sigma float64, theta ...float64) Measurements {
	m := Measurements{Observables: numbered("y", s.m), Sigma: repeat(sigma, s.m)}
	for j := range s.m {
		m.Values = append(m.Values, s.simulate(j, theta))
	}
	return m
}

func (s study) posterior(e emulator.Emulator, m Measurements) *Posterior {
	return posteriorOf(s.parameters, expect.Must(Emulated(e, expect.Must(NewData(m, ErrorModel{})))))
}

func TestScatterCountsOnceUnlessDeclared(t *testing.T) {
	for declared, want := range map[bool]float64{false: 0.5, true: 0.4} {
		s := study{
			parameters: []Parameter{Uniform("a", -4, 4)}, runs: 300, m: 1, scatter: 0.3, declared: declared,
			simulate: func(_ int, theta []float64) float64 { return theta[0] },
		}
		post := s.posterior(s.train(t), s.exact(0.4, 0))
		r := exactDraws(post)
		expect.Near(t, fmt.Sprint("sd with declared = ", declared), Describe(r.Draws.RawMatrix().Data).SD, want, 0.025)
		if findings := expect.Must(post.Assess(r, 1)).Findings; Verdict(findings) != Pass {
			t.Errorf("a sound analysis has the findings %v", findings)
		}
	}
}

// The two patterns are orthogonal, with a squared length of 100 each. So the
// data give each parameter an sd of σ/10, and n runs fix its mean to scatter/(10√n).
func TestDeclaredRunNoiseStaysOutOfTheLikelihood(t *testing.T) {
	const sigma, scatter, runs = 0.05, 0.5, 150
	s := study{
		parameters: []Parameter{Uniform("a", -1, 1), Uniform("b", -1, 1)}, runs: runs, m: 200, scatter: scatter, declared: true,
		simulate: func(j int, theta []float64) float64 {
			sin, cos := math.Sincos(2 * math.Pi * float64(j) / 200)
			return theta[0]*sin + theta[1]*cos
		},
	}
	_, summaries := calibrated(t, s.posterior(s.train(t), s.exact(sigma, 0.1, -0.1)), 1000)
	want := math.Hypot(sigma/10, scatter/10/math.Sqrt(runs))
	for j, truth := range []float64{0.1, -0.1} {
		expect.Near(t, "sd", summaries[j].SD, want, 0.2*want) // the noise itself would give 8 times as much
		expect.Near(t, "mean", summaries[j].Mean, truth, 3*want)
	}
}

func curved(factor float64, options emulator.Options) study {
	return study{
		parameters: []Parameter{Uniform("a", 0, 1), {Name: "b", Range: []float64{0.1, 10}, Scale: "log"}}, runs: 40, m: 12, options: options,
		simulate: func(j int, theta []float64) float64 {
			y := math.Exp(theta[0]*float64(j)/6) + math.Sqrt(theta[1])*(1+math.Cos(float64(j))/2)
			if j == 3 {
				y *= factor
			}
			return y
		},
	}
}

func TestUnitsOfAnObservableDoNotMatter(t *testing.T) {
	for _, options := range []emulator.Options{{}, {Preset: "textbook", Components: 4}, {Transform: "log"}} {
		var want []float64
		for _, factor := range []float64{1, 1e6, 1e-12} {
			s := curved(factor, options)
			m := s.exact(0.1, 0.5, 1)
			m.Sigma[3] *= factor
			got := logLikelihoods(s.posterior(s.train(t), m), mat.NewDense(3, 2, []float64{0.5, 0.5, 0.51, 0.5, 0.5, 0.48}))
			if want == nil {
				want = got
			}
			for i := range got {
				expect.Near(t, fmt.Sprintf("%+v at factor %g", options, factor), got[i]+math.Log(factor), want[i], 0.02)
			}
		}
	}
}

func TestTrainedEmulatorAgainstDenseGaussian(t *testing.T) {
	s := curved(1, emulator.Options{Components: 5, Transform: "none"})
	e, x := s.train(t), uniforms(1, 1000, 2)
	for _, m := range []int{12, 2} {
		s.m = m
		measured := s.exact(0.1, 0.5, 1)
		post := s.posterior(e, measured)
		batch, values := logLikelihoods(post, x), post.Values(x)
		for i := 0; i < 1000; i += 111 {
			mean := e.Predict(linalg.View(values, i, i+1, 0, 2)).Mean.RawRowView(0)[:m]
			want := denseLogDensity(measured.Values, mean, e.Covariance(values.RawRowView(i)).SliceSym(0, m), mat.NewDiagDense(m, repeat(0.01, m)))
			expect.Near(t, "log likelihood", batch[i], want, 1e-7*(1+math.Abs(want)))
			if alone := logLikelihoods(post, linalg.View(x, i, i+1, 0, 2)); alone[0] != batch[i] {
				t.Errorf("point %d gives %v alone and %v in a batch", i, alone[0], batch[i])
			}
		}
	}
}

func TestValueFarOutsideTheRunsFails(t *testing.T) {
	s := curved(1, emulator.Options{})
	e, m := s.train(t), s.exact(0.1, 0.5, 1)
	r, _ := calibrated(t, s.posterior(e, m), 200)
	if findings := expect.Must(s.posterior(e, m).Assess(r, 1)).Findings; Verdict(findings) != Pass {
		t.Errorf("a sound analysis has the findings %v", findings)
	}
	for _, value := range []float64{50, -20} {
		m.Values[5] = value
		r, _ = calibrated(t, s.posterior(e, m), 200)
		expectFinding(t, expect.Must(s.posterior(e, m).Assess(r, 1)).Findings, Fail, "outside-runs", "y5")
	}
}

func TestBothRoutesJudgeTheEmulator(t *testing.T) {
	s := curved(1, emulator.Options{})
	runs, data := s.table(), expect.Must(NewData(s.exact(0.1, 0.5, 1), ErrorModel{}))
	for i := range 12 {
		runs.Y.Set(i, 0, math.NaN())
	}
	result := expect.Must(Run(t.Context(), Study{Parameters: s.parameters, Systems: []System{{Runs: runs, Data: data}}}))
	post := posteriorOf(s.parameters, expect.Must(Emulated(expect.Must(emulator.Fit(t.Context(), runs, s.options, nil, nil)), data)))
	expectFinding(t, result.Findings[:1], Fail, "failed-runs", "12 of 40")
	expectFinding(t, expect.Must(post.Assess(result.Draws, 1)).Findings, Fail, "failed-runs", "12 of 40")
	if result.Verdict != Fail || result.Scores[0].Validation != "leave-one-out" {
		t.Errorf("the verdict is %s, by the scores %+v", result.Verdict, result.Scores)
	}
}

func TestStudyUsesTheDataAndTheValidationRuns(t *testing.T) {
	s := curved(1, emulator.Options{})
	s.simulate = func(j int, theta []float64) float64 { return math.Exp(theta[0]*float64(2+j%3)) * theta[1] }
	runs, wrong := s.table(), s.table()
	wrong.Y.Scale(1.5, wrong.Y)
	s.m = 11
	m := s.exact(0.05, 0.5, 1)
	m.Sigma[2] = m.Values[2]
	system := System{Runs: runs, Validation: &wrong, Data: expect.Must(NewData(m, ErrorModel{}))}
	result := expect.Must(Run(t.Context(), Study{Parameters: s.parameters, Systems: []System{system}}))
	basis := result.Emulators[0].Basis()
	if !slices.Equal(basis.Observables, slices.Sorted(slices.Values(m.Observables))) {
		t.Errorf("the emulator has %v, not the measured observables in sorted order", basis.Observables)
	}
	for j, name := range basis.Observables {
		if (basis.Transforms[j] == emulator.Identity) != (name == "y2") {
			t.Errorf("%s has the transform %v, and only y2 is too imprecise for one", name, basis.Transforms[j])
		}
	}
	expectFinding(t, result.Findings, Fail, "emulator-coverage", "overconfident")

	system.Runs.Observables = numbered("z", 12)
	_, err := Run(t.Context(), Study{Parameters: s.parameters, Systems: []System{system}})
	refused(t, err, "does not predict y0")
}
