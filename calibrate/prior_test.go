package calibrate

import (
	"math"
	"reflect"
	"testing"

	"go.yaml.in/yaml/v4"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
)

// decoded reads settings as a workflow spells them.
func decoded[T any](text string) (v T) {
	err := yaml.Load([]byte(text), &v, yaml.WithKnownFields())
	return expect.Must(v, err)
}

// integrate returns the prior's mass and its first parameter's mean, by the
// midpoint rule with n points along each axis.
func integrate(p *Prior, n int) (mass, mean float64) {
	d := len(p.free)
	x := mat.NewDense(int(math.Pow(float64(n), float64(d))), d, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		return (float64(i/int(math.Pow(float64(n), float64(j)))%n) + 0.5) / float64(n)
	}, x)
	logs, values := make([]float64, linalg.Rows(x)), p.Values(x)
	p.LogPrior(logs, x)
	for i, l := range logs {
		weight := math.Exp(l) / float64(len(logs))
		mass, mean = mass+weight, mean+weight*values.At(i, 0)
	}
	return mass, mean
}

func TestPriorsAreNormalisedAndSampledAsStated(t *testing.T) {
	for settings, want := range map[string]float64{ // the mean, in closed form
		"range: [1, 3]":                                                       2,
		"range: [1, 100], scale: log":                                         99 / math.Log(100),
		"range: [1, 100], prior: log-uniform":                                 99 / math.Log(100),
		"range: [1, 100], prior: jeffreys, scale: log":                        99 / math.Log(100),
		"range: [1, 100], prior: uniform, scale: log":                         50.5,
		"range: [0, 10], prior: {normal: {mean: 0, sd: 1}}":                   math.Sqrt(2 / math.Pi),
		"range: [0.1, 9], prior: {normal: {mean: 4, sd: 0.5}}, scale: log":    4,
		"range: [0, 40], prior: {log-normal: {mu: 1, sigma: 0.4}}":            math.Exp(1.08),
		"range: [1, 8], prior: {beta: {a: 2, b: 5}}":                          3,
		"range: [0, 20], prior: {gamma: {shape: 3, rate: 2}}":                 1.5,
		"range: [2, 30], prior: {gamma: {shape: 1, rate: 1}}, scale: log    ": 3,
	} {
		t.Run(settings, func(t *testing.T) {
			p := expect.Must(NewPrior(decoded[[]Parameter]("[{name: a, "+settings+"}]"), Joint{}))
			mass, mean := integrate(p, 20_000)
			expect.Near(t, "mass", mass, 1, 1e-5)
			expect.Near(t, "mean", mean, want, 1e-4*want)
			sampled, sd := stat.MeanStdDev(mat.Col(nil, 0, p.Sample(4000, 1)), nil)
			expect.Near(t, "mean of draws", sampled, want, 4*sd/math.Sqrt(4000))
			checkGradient(t, p.gradient, uniforms(1, 5, 1))
		})
	}
}

func TestCutPriorsStayNormalised(t *testing.T) {
	parameters := decoded[[]Parameter]("[{name: a, range: [0, 1]}, {name: c, fixed: 1}, {name: b, range: [0.01, 1], scale: log}]")
	for _, settings := range []string{
		`constraints: ["a < b * c"]`,
		`correlated: {parameters: [b, a], mean: [0.3, 0.8], covariance: [[0.04, 0.03], [0.03, 0.09]]}`,
		`{constraints: ["a + b < 1"], correlated: {parameters: [a], mean: [0.1], covariance: [[0.04]]}}`,
	} {
		p := expect.Must(NewPrior(parameters, decoded[Joint](settings)))
		mass, mean := integrate(p, 400)
		expect.Near(t, settings+": mass", mass, 1, 0.012)
		expect.Near(t, settings+": mean of draws", stat.Mean(mat.Col(nil, 0, p.Sample(10_000, 1)), nil), mean/mass, 0.01)
		checkGradient(t, p.gradient, p.Working(p.Sample(5, 2)))
	}
}

func TestCorrelatedPriorHasItsCovariance(t *testing.T) {
	joint := decoded[Joint]("correlated: {parameters: [b, a], mean: [1, 2], covariance: [[4, -1.2], [-1.2, 1]]}")
	var cov mat.SymDense
	stat.CovarianceMatrix(&cov, expect.Must(NewPrior([]Parameter{Uniform("a", -20, 20), Uniform("b", -20, 20)}, joint)).Sample(20_000, 1), nil)
	if !mat.EqualApprox(&cov, mat.NewSymDense(2, []float64{1, -1.2, -1.2, 4}), 0.05) {
		t.Errorf("the covariance is\n%v", mat.Formatted(&cov))
	}
}

func TestWrongPriorsAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"{range: [0, 1]}":                                                      "no name",
		"{name: a}":                                                            "needs a range",
		"{name: a, range: [1, 0]}":                                             "lower one first",
		"{name: a, range: [0, .inf]}":                                          "finite",
		"{name: a, range: [0, 1], scale: log}":                                 "above 0",
		"{name: a, range: [0, 1], scale: ln}":                                  "unknown scale",
		"{name: a, range: [0, 1], fixed: 2}":                                   "outside its range",
		"{name: a, fixed: .nan}":                                               "fixed at NaN",
		"{name: a, fixed: 1}":                                                  "no free parameter",
		"{name: a, fixed: 1, prior: uniform}":                                  "fixed and has a prior",
		"{name: a, range: [0, 1]}, {name: a, range: [0, 2]}":                   "parameters[1].name",
		"{name: a, range: [0, 1], prior: jeffreys}":                            "starts above 0",
		"{name: a, range: [0, 1], prior: normal}":                              "{normal: {mean: 1, sd: 0.2}}",
		"{name: a, range: [0, 1], prior: {}}":                                  "exactly one",
		"{name: a, range: [0, 1], prior: {normal: {mean: 0}}}":                 "sd above 0",
		"{name: a, range: [0, 1], prior: {normal: {mean: 9, sd: 1e-200}}}":     "no probability",
		"{name: a, range: [-1, 1], prior: {log-normal: {mu: 0, sigma: 1}}}":    "negative values",
		"{name: a, range: [0, 1], prior: {beta: {a: 1}}}":                      "a and b above 0",
		"{name: a, range: [0, 1], prior: {gamma: {shape: 1, rate: -1}}}      ": "rate above 0",
	} {
		_, err := NewPrior(decoded[[]Parameter]("["+settings+"]"), Joint{})
		refused(t, err, want)
	}
	parameters := decoded[[]Parameter]("[{name: a, range: [0, 1]}, {name: b, range: [0, 1]}, {name: c, range: [0, 1], prior: uniform}]")
	for settings, want := range map[string]string{
		`constraints: ["a < d"]`:          "constraints[0]",
		`constraints: ["a + b"]`:          "not a condition",
		`constraints: ["a < b", "b < a"]`: "less than 0.0001",
		"correlated: {parameters: [a, b], mean: [0], covariance: [[1, 0], [0, 1]]}":    "need 2 means",
		"correlated: {parameters: [a, a], mean: [0, 0], covariance: [[1, 0], [0, 1]]}": "named twice",
		"correlated: {parameters: [a, b], mean: [0, 0], covariance: [[1, 2], [2, 1]]}": "a and b have a correlation of 2",
		"correlated: {parameters: [d], mean: [0], covariance: [[1]]}":                  "not a free parameter",
		"correlated: {parameters: [c], mean: [0], covariance: [[1]]}":                  "prior of its own",
		"correlated: {parameters: [a], mean: [50], covariance: [[1]]}":                 "correlated: less than",
	} {
		_, err := NewPrior(parameters, decoded[Joint](settings))
		refused(t, err, want)
	}
}

func TestShortFormsOfSettings(t *testing.T) {
	short := decoded[ErrorModel](`{systematics: {a: none, b: {correlation: full, across: all}}, discrepancy: {relative: 1e-2, gp: {length: {range: [1, 2]}}}}`)
	long := ErrorModel{
		Systematics: map[string]Correlation{"a": {Correlation: "none"}, "b": {Correlation: "full", Across: Patterns{"all"}}},
		Discrepancy: &Discrepancy{Relative: &Amount{Fixed: new(0.01)}, GP: &GaussianProcess{Length: &Amount{Range: []float64{1, 2}}}},
	}
	if !reflect.DeepEqual(short, long) {
		t.Errorf("got %+v, want %+v", short, long)
	}
}

func TestCheckNeedsNoModel(t *testing.T) {
	p := newProblem(1, 1, 1, 0, 5)
	data := expect.Must(NewData(p.measured, ErrorModel{Discrepancy: inferRelative}))
	prior := expect.Must(NewPrior(p.parameters, Joint{}))
	if err := Check(prior, sampler.Options{}, data); err != nil {
		t.Error(err)
	}
	refused(t, Check(prior, sampler.Options{Method: "abc"}, data), "abc cannot infer")
	refused(t, Check(expect.Must(NewPrior([]Parameter{Uniform("discrepancy", 0, 1)}, Joint{})), sampler.Options{}, data), "name of another")
}

func TestEveryNameNeedsItsOwnColumn(t *testing.T) {
	checked := func(parameter, normalisation, size, derived string) error {
		model := ErrorModel{Normalisation: []Normalisation{{Name: normalisation, SD: 0.1}}, Discrepancy: &Discrepancy{Relative: &Amount{Name: size}}}
		data := expect.Must(NewData(newProblem(1, 1, 1, 0, 5).measured, model))
		return CheckNames(expect.Must(NewPrior([]Parameter{Uniform(parameter, 0, 1)}, Joint{})), map[string]Derived{derived: {}}, data, data)
	}
	if err := checked("a", "n", "s", "q"); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"chain", "draw", "log_prior", "log_likelihood"} {
		for _, err := range []error{checked(name, "n", "s", "q"), checked("a", name, "s", "q"), checked("a", "n", name, "q"), checked("a", "n", "s", name)} {
			refused(t, err, name, "table of draws")
		}
	}
	refused(t, checked("a", "n", "s", "n"), "derived", "error model")
}
