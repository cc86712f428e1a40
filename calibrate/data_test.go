package calibrate

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/internal/testenv"
)

// fourBins has two groups of two bins, each with a statistical error of 1 and a systematic of 2.
func fourBins() Measurements {
	return Measurements{
		Observables: []string{"a0", "a1", "b0", "b1"}, Groups: []string{"A", "A", "B", "B"}, X: []float64{0, 2, 0, 10},
		Values: repeat(5, 4), Sigma: repeat(1, 4), Systematics: []Source{{"TAA", []float64{2, 2, 2, -2}}},
		Files: []string{"data.csv", "data.csv", "data.csv", "data.csv"}, Lines: []int{2, 3, 4, 5},
	}
}

func TestSystematicsGiveTheDeclaredCovariance(t *testing.T) {
	e := 4 * math.Exp(-math.Pow(2, 1.9))
	for declared, want := range map[string][]float64{
		"none":                                 {5, 0, 0, 0, 0, 5, 0, 0, 0, 0, 5, 0, 0, 0, 0, 5},
		"{correlation: full, across: none}":    {5, 4, 0, 0, 4, 5, 0, 0, 0, 0, 5, -4, 0, 0, -4, 5},
		"{correlation: full, across: [A]}":     {5, 4, 0, 0, 4, 5, 0, 0, 0, 0, 5, -4, 0, 0, -4, 5},
		"{correlation: full, across: all}":     {5, 4, 4, -4, 4, 5, 4, -4, 4, 4, 5, -4, -4, -4, -4, 5},
		"{correlation: full, across: [\"?\"]}": {5, 4, 4, -4, 4, 5, 4, -4, 4, 4, 5, -4, -4, -4, -4, 5},
		"{length: 0.5}":                        {5, e, 0, 0, e, 5, 0, 0, 0, 0, 5, -e, 0, 0, -e, 5},
		"{length: 0.5, across: all}":           {5, e, 4, -e, e, 5, e, -4, 4, e, 5, -e, -e, -4, -e, 5},
	} {
		got := dense(expect.Must(NewData(fourBins(), decoded[ErrorModel]("systematics: {taa: "+declared+"}"))).errors)
		if !mat.EqualApprox(got, mat.NewDense(4, 4, want), 1e-12) {
			t.Errorf("%s gives\n%v", declared, mat.Formatted(got))
		}
	}
}

func TestSystematicsRebuildJetscapesCovariance(t *testing.T) {
	read := expect.Must(table.ReadMeasurements(testenv.Shared(t, "data/jetscape-qhat-lbt/data.csv")))
	want, _, err := read.ReadCovariance([]string{testenv.Shared(t, "data/jetscape-qhat-lbt/covariance.csv")})
	if err != nil {
		t.Fatal(err)
	}
	m := Measurements{Observables: read.Observables, Groups: read.Groups, X: read.X, Values: read.Values, Sigma: read.Stat}
	for _, s := range read.Systematics {
		m.Systematics = append(m.Systematics, Source{s.Name, s.Errors})
	}
	data := expect.Must(NewData(m, decoded[ErrorModel](`systematics:
  other: {length: 0.2}
  taa: {correlation: full, across: none}
  lumi: {correlation: full, across: ["*_AuAu200_*", "*_PbPb2760_*", "*_PbPb5020_*"]}`)))
	got := dense(data.errors)
	for i, a := range m.Observables {
		for j, b := range m.Observables {
			expect.Near(t, a+" × "+b, got.At(data.place[i], data.place[j]), want.At(i, j), 1e-6*math.Sqrt(want.At(i, i)*want.At(j, j)))
		}
	}
}

func TestWrongErrorModelsAreRefused(t *testing.T) {
	const declared = "systematics: {taa: none}, "
	for settings, want := range map[string]string{
		"":                         "TAA: {correlation: full, across: none}",
		"systematics: {taa: full}": "must say which of them share it",
		"systematics: {tab: full}": "nearest source is TAA",
		"systematics: {tab: none}": "sys_TAA is not declared",
		"systematics: {taa: half}": "must be none, full",
		"systematics: {taa: none, sys_TAA: none}":                        "also declared",
		"systematics: {taa: {correlation: full, length: 1}}":             "either a correlation or a length",
		"systematics: {taa: {correlation: none, across: all}}":           "cannot be shared",
		"systematics: {taa: {correlation: full, across: [C]}}":           `no group matches "C"`,
		`systematics: {taa: {correlation: full, across: [A, "*"]}}`:      "A matches both",
		"likelihood: student":                                            "unknown likelihood",
		"likelihood: poisson":                                            "counts take no",
		declared + "discrepancy: {}":                                     "is empty",
		declared + "discrepancy: {relative: -0.1}":                       "cannot be negative",
		declared + "discrepancy: {relative: 0.1, groups: C}":             "no group matches",
		declared + "discrepancy: {gp: {absolute: true}}":                 "in the data's units",
		declared + "discrepancy: {gp: {length: {range: [0, 1]}}}":        "stay above 0",
		declared + "normalisation: [{name: a}]":                          "needs an sd or a range",
		declared + "normalisation: [{name: a, sd: -1}]":                  "above 0",
		declared + "normalisation: [{name: a, sd: 1, prior: uniform}]":   "both an sd and a prior",
		declared + "normalisation: [{name: a, sd: 1}, {name: a, sd: 1}]": "named twice",
	} {
		_, err := NewData(fourBins(), decoded[ErrorModel]("{"+settings+"}"))
		refused(t, err, want)
	}
}

func TestWrongMeasurementsAreRefused(t *testing.T) {
	const none, full = "systematics: {taa: none}", "systematics: {taa: {correlation: full, across: all}}"
	whole := func(entries ...float64) func(*Measurements) {
		return func(m *Measurements) { m.Covariance, m.CovarianceFile = mat.NewDense(4, 4, entries), "cov.csv" }
	}
	for _, c := range []struct {
		change         func(*Measurements)
		settings, want string
	}{
		{func(m *Measurements) { m.Observables[2] = "a0" }, none, "data.csv:4: the observable a0 is named twice"},
		{func(m *Measurements) { m.Values[1] = math.NaN() }, none, "data.csv:3: the value of a1"},
		{func(m *Measurements) { m.Sigma[1] = -1 }, none, "the error of a1 is -1"},
		{func(m *Measurements) { m.Systematics[0].Errors[1] = math.Inf(1) }, none, "sys_TAA of a1"},
		{func(m *Measurements) { m.Sigma[3], m.Systematics[0].Errors[3] = 0, 0 }, none, "data.csv:5: the total error of b1 is zero"},
		{func(m *Measurements) { m.Sigma = nil }, full, "a1 has no error that is independent"},
		{func(m *Measurements) { m.Sigma, m.Systematics = nil, nil }, "{}", "have no errors"},
		{func(m *Measurements) { m.Systematics = nil }, full, "no systematic errors"},
		{func(m *Measurements) { m.Systematics[0].Name = "Sys.Uncorr" }, "{}", `"Sys.Uncorr": none`},
		{func(m *Measurements) { m.Groups = nil }, "{}", "TAA: full\n"},
		{func(m *Measurements) { m.X[1] = math.NaN() }, "systematics: {taa: {length: 1}}", "a1 has none"},
		{func(m *Measurements) { m.Systematics, m.Values[0] = nil, 0.5 }, "likelihood: poisson", "whole count"},
		{func(m *Measurements) { *m = Measurements{} }, "{}", "no measurements"},
		{whole(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1), none, "would have no effect"},
		{whole(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1), "{}", "the variance of a1 is 0"},
		{whole(1, 0, .5, 0, 0, 1, 0, 0, .4, 0, 1, 0, 0, 0, 0, 1), "{}", "cov.csv: the covariance is not symmetric: row b0 has 0.4 for a0"},
		{whole(1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1), "{}", "a0 and b1 have a correlation of 1"},
		{whole(1, 0, .9, .9, 0, 1, 0, 0, .9, 0, 1, -.9, .9, 0, -.9, 1), "{}", "the row of b1 cannot hold together with a0, b0\n"},
	} {
		m := fourBins()
		c.change(&m)
		_, err := NewData(m, decoded[ErrorModel](c.settings))
		refused(t, err, c.want)
	}
}

func TestOrderOfRowsAndSourcesChangesNoBit(t *testing.T) {
	p := newProblem(1, 1, 2, 3, 80).withSystematics()
	p.model.Discrepancy, p.model.Normalisation = inferRelative, overlapping
	p.measured.Sigma[5] = 0.7
	x, first, m := uniforms(1, 5, 4), p.posterior(), &p.measured
	order := rng.New(1, "shuffle").Perm(80)
	m.Observables, m.Values, m.Sigma = lists.Pick(m.Observables, order), lists.Pick(m.Values, order), lists.Pick(m.Sigma, order)
	m.Groups, m.X = lists.Pick(m.Groups, order), lists.Pick(m.X, order)
	slices.Reverse(m.Systematics)
	second := p.posterior()
	term := second.Terms()[0]
	for _, post := range []*Posterior{second, posteriorOf(p.parameters, expect.Must(term.WithValues(m.Values)))} {
		if got, want := logLikelihoods(post, x), logLikelihoods(first, x); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}

	r := &sampler.Result{Draws: first.Values(x), Converged: true}
	before, after := expect.Must(first.Assess(r, 1)).Fits[0], expect.Must(second.Assess(r, 1)).Fits[0]
	simulated := func(p *Posterior) []float64 {
		return expect.Must(p.simulate(0, r.Draws.RawRowView(0), p.Terms()[0].Data().Values(), 1)).Values()
	}
	for what, follows := range map[string]bool{
		"observables": slices.Equal(term.Data().Observables(), m.Observables),
		"sigma":       slices.Equal(term.Data().Sigma(), lists.Pick(first.Terms()[0].Data().Sigma(), order)),
		"fits":        reflect.DeepEqual(after.Observables, lists.Pick(before.Observables, order)) && after.Groups[0].Name == m.Groups[0],
		"simulations": slices.Equal(simulated(second), lists.Pick(simulated(first), order)),
		"a subset": slices.Equal(expect.Must(term.WithoutGroup("g0")).Data().Observables(),
			slices.DeleteFunc(slices.Clone(m.Observables), func(name string) bool { return len(name) == 2 })),
	} {
		if !follows {
			t.Errorf("the order of %s is not that of the rows", what)
		}
	}
}

func TestWholeCovarianceIsUsedAsGiven(t *testing.T) {
	const m = 150 // more than two stripes of the factorisation
	p, x := newProblem(1, 2, 3, 4, m), uniforms(1, 1, 2)
	factor := normals(rng.New(1, "covariance"), m, 2*m, 0.02)
	whole := linalg.Mul(factor, factor.T())
	mean, cov := p.moments(x.RawRowView(0))
	want := denseLogDensity(p.measured.Values, mean, cov, whole)
	p.measured = Measurements{Observables: slices.Clone(p.basis.Observables), Values: p.measured.Values, Covariance: mat.NewDense(m, m, nil)}
	slices.Reverse(p.measured.Observables)
	slices.Reverse(p.measured.Values)
	p.measured.Covariance.Apply(func(i, j int, _ float64) float64 { return whole.At(m-1-i, m-1-j) }, whole)
	expect.Near(t, "log likelihood", logLikelihoods(p.posterior(), x)[0], want, 1e-8)
}

func TestAbsoluteDiscrepancyInOneGroup(t *testing.T) {
	model := decoded[ErrorModel]("{systematics: {taa: none}, discrepancy: {gp: {absolute: true, amplitude: 3, length: 1}, groups: B}}")
	e := 9 * (1 + math.Sqrt(5) + 5.0/3) * math.Exp(-math.Sqrt(5))
	want := mat.NewDense(4, 4, []float64{5, 0, 0, 0, 0, 5, 0, 0, 0, 0, 14, e, 0, 0, e, 14})
	if got := dense(expect.Must(NewData(fourBins(), model)).covariance(nil)); !mat.EqualApprox(got, want, 1e-12) {
		t.Errorf("the covariance is\n%v", mat.Formatted(got))
	}
}

func TestManyObservablesFormNoSquareMatrix(t *testing.T) {
	p := newProblem(1, 2, 2, 3, 10_000).withSystematics()
	if size := expect.Must(expect.Must(NewData(p.measured, p.model)).errors.Whitener()).Size(); size > 13*10_000 {
		t.Errorf("the factor holds %d numbers, more than blocks of 10 rows and one shared source need", size)
	}
	p.measured.Groups = nil
	_, err := NewData(p.measured, p.model)
	refused(t, err, "10000 observables are correlated in x", "limit is 5000")
}

func TestDeclarationsWithoutEffectAreOptional(t *testing.T) {
	m := fourBins()
	clear(m.Systematics[0].Errors)
	for _, settings := range []string{"{}", "systematics: {taa: {length: 1}}", "systematics: {mc_stat: none}"} {
		if sigma := expect.Must(NewData(m, decoded[ErrorModel](settings))).Sigma(); !slices.Equal(sigma, m.Sigma) {
			t.Errorf("%s gives the errors %v", settings, sigma)
		}
	}
}
