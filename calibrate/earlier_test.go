package calibrate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/expect"
)

// lineTerm measures y = a·x + offset at x = 1, 2, ….
func lineTerm(system, offset string, model ErrorModel, values ...float64) *Term {
	m := Measurements{System: system, Values: values}
	for i := range values {
		m.Observables, m.Sigma = append(m.Observables, string(rune('p'+i))), append(m.Sigma, 0.2)
	}
	return expect.Must(Direct(Function([]string{"a", offset}, func(y, theta []float64) {
		for i := range y {
			y[i] = theta[0]*float64(i+1) + theta[1]
		}
	}), expect.Must(NewData(m, model))))
}

// The chained density must be that of the joint fit at every point, with shared and private nuisances and constants.
func TestAChainIsTheJointFit(t *testing.T) {
	model := ErrorModel{Noise: &Amount{Range: []float64{0, 1}}, Normalisation: []Normalisation{{Name: "lumi", SD: 0.1}}}
	shaped := Parameter{Name: "a", Range: []float64{-1, 3}, Prior: &Distribution{Normal: &Normal{Mean: 1, SD: 0.5}}}
	stages := []struct {
		parameters []Parameter
		joint      Joint
		offset     string
		values     []float64
	}{
		{[]Parameter{shaped, {Name: "c", Fixed: new(0.5)}}, Joint{Constraints: []string{"a > c"}}, "c", []float64{1.41, 2.63}},
		{[]Parameter{Uniform("b", -2, 2), Uniform("a", -5, 5)}, Joint{}, "b", []float64{1.17, 2.08, 3.35}},
		{[]Parameter{{Name: "c", Fixed: new(-1.0)}, Uniform("a", -5, 5)}, Joint{}, "c", []float64{0.22, 1.04}},
	}
	var (
		chained    *Posterior
		parameters []Parameter
		joint      Joint
		logZ       float64
	)
	for i, s := range stages {
		var err error
		if parameters, joint, err = Inherit(s.parameters, s.joint, parameters, joint); err != nil {
			t.Fatal(err)
		}
		prior, term := expect.Must(NewPrior(parameters, joint)), lineTerm("", s.offset, model, s.values...)
		if i > 0 {
			earlier := expect.Must(NewEarlier(chained, prior, term.Data()))
			r := expect.Must(earlier.Sample(t.Context(), 1))
			prior, logZ = earlier.Prior(r), r.Evidence.Value
		}
		chained = expect.Must(NewPosterior(prior, term))
	}
	if want := []string{"a", "b", "earlier_earlier_noise", "earlier_noise", "lumi", "noise"}; !slices.Equal(slices.Sorted(slices.Values(chained.Names())), want) {
		t.Fatalf("the chain has %v, want %v", chained.Names(), want)
	}
	all := []Parameter{shaped, Uniform("b", -2, 2), {Name: "c0", Fixed: new(0.5)}, {Name: "c2", Fixed: new(-1.0)}}
	whole := expect.Must(NewPosterior(expect.Must(NewPrior(all, Joint{Constraints: []string{"a > c0"}})),
		lineTerm("earlier_earlier", "c0", model, stages[0].values...), lineTerm("earlier", "b", model, stages[1].values...), lineTerm("", "c2", model, stages[2].values...)))

	const n = 50
	logDensity := func(p *Posterior, values *mat.Dense) []float64 {
		x, prior, likelihood := p.Working(values), make([]float64, n), make([]float64, n)
		p.LogPrior(prior, x)
		if err := p.LogLikelihood(likelihood, x); err != nil {
			t.Fatal(err)
		}
		for i := range prior {
			prior[i] += likelihood[i]
		}
		return prior
	}
	points, reordered := chained.Sample(n, 1), mat.NewDense(n, len(whole.Names()), nil)
	for j, name := range whole.Names() {
		reordered.SetCol(j, mat.Col(nil, slices.Index(chained.Names(), name), points))
	}
	got, want := logDensity(chained, points), logDensity(whole, reordered)
	for i := range got {
		expect.Near(t, "the log density", got[i]+logZ, want[i], 0.01) // the constraint's share is counted by Monte Carlo
	}

	r, together := expect.Must(chained.Calibrate(t.Context(), sampler.Options{}, 1, sampler.Hooks{})), expect.Must(whole.Calibrate(t.Context(), sampler.Options{}, 2, sampler.Hooks{}))
	expect.Near(t, "ln Z", r.Evidence.Value+logZ, together.Evidence.Value, 4*math.Hypot(r.Evidence.Error, together.Evidence.Error))
	likelihood := make([]float64, len(r.LogLikelihood))
	if err := chained.LogLikelihood(likelihood, chained.Working(r.Draws)); err != nil {
		t.Fatal(err)
	}
	expect.Near(t, "a draw's log likelihood", r.LogLikelihood[7], likelihood[7], 1e-6)
}

func TestOnlyCopiesOfMeasurementsAreRefused(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after []float64
		refused       bool
	}{
		{"the same round numbers", []float64{1, 2}, []float64{1, 2}, true},
		{"one precise value among others", []float64{1.2345, 2.1171, 3.0713}, []float64{1.1021, 2.1171, 3.3312}, true},
		{"a coincidence of rounding", []float64{1.2, 2.1, 3.0, 4.4}, []float64{1.1, 2.1, 3.3, 4.2}, false},
		{"a second measurement", []float64{1.2345}, []float64{1.2346}, false},
	} {
		before, after := lineTerm("one", "b", ErrorModel{}, c.before...), lineTerm("other", "b", ErrorModel{}, c.after...)
		if err := after.data.checkNew(before.data); (err != nil) != c.refused {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestInheritRefusesContradictions(t *testing.T) {
	earlier := []Parameter{Uniform("a", 1, 2), {Name: "c", Fixed: new(1.0)}, {Name: "f", Range: []float64{0, 1}, Prior: &Distribution{Beta: &Beta{2, 2}}}}
	for cause, p := range map[string]Parameter{
		"fixed c at 1":              Uniform("c", 0, 2),
		"outside its earlier range": Uniform("a", 2, 3),
		"another scale":             {Name: "a", Range: []float64{1, 2}, Scale: "log"},
		"is a control here":         {Name: "a", Range: []float64{1, 2}, Control: true},
		"beta prior":                Uniform("f", 0, 0.5),
	} {
		if _, _, err := Inherit([]Parameter{p}, Joint{}, earlier, Joint{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}
