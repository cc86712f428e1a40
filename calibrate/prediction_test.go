package calibrate_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/lists"
)

// lineModel has the outputs y[x] = θ (1 + x) + e (1 − x), where θ ~ N(0, 1) and the emulator's error e ~ N(0, sd²).
type lineModel struct {
	x  []float64
	sd float64
}

func (l lineModel) names() []string {
	return lists.Map(l.x, func(x float64) string { return curve.Name("y", x) })
}

func (lineModel) Space() design.Space { return design.Space{{Name: "theta", Low: -8, High: 8}} }

func (l lineModel) Basis() *emulator.Basis {
	m := len(l.x)
	return &emulator.Basis{
		Observables: l.names(), Transforms: slices.Repeat([]emulator.Transform{emulator.Identity}, m), Centre: make([]float64, m), Residual: make([]float64, m),
		Vectors: mat.NewDense(2, m, append(lists.Map(l.x, func(x float64) float64 { return 1 + x }), lists.Map(l.x, func(x float64) float64 { return 1 - x })...)),
		Low:     slices.Repeat([]float64{-100}, m), High: slices.Repeat([]float64{100}, m),
	}
}

func (l lineModel) Sketch(dst emulator.Moments, unit *mat.Dense) { l.Components(dst, unit) }

func (l lineModel) Components(dst emulator.Moments, unit *mat.Dense) {
	for i := range unit.RawMatrix().Rows {
		for m, row := range map[*mat.Dense][]float64{dst.Mean: {16*unit.At(i, 0) - 8, 0}, dst.Variance: {0, l.sd * l.sd}, dst.MeanGrad: {16, 0}, dst.VarianceGrad: {0, 0}} {
			if m != nil {
				m.SetRow(i, row)
			}
		}
	}
}

// lineFit is a calibration of a lineModel to its first points, with a Matérn discrepancy of some amplitude.
type lineFit struct {
	lineModel
	values           []float64
	sigma, amplitude float64

	posterior *calibrate.Posterior
	draws     *sampler.Result
	predictor calibrate.Predictor
}

func (f lineFit) calibrated(t *testing.T) lineFit {
	n, model := len(f.values), calibrate.ErrorModel{}
	if f.amplitude > 0 {
		model.Discrepancy = &calibrate.Discrepancy{GP: &calibrate.GaussianProcess{Absolute: true, Amplitude: &calibrate.Amount{Fixed: &f.amplitude}, Length: &calibrate.Amount{Fixed: new(1.0)}}}
	}
	data := expect.Must(calibrate.NewData(calibrate.Measurements{
		Observables: f.names()[:n], Values: f.values, Sigma: slices.Repeat([]float64{f.sigma}, n), Groups: slices.Repeat([]string{"y"}, n), X: f.x[:n],
	}, model))
	parameters := []calibrate.Parameter{{Name: "theta", Range: []float64{-8, 8}, Prior: &calibrate.Distribution{Normal: &calibrate.Normal{SD: 1}}}}
	f.posterior = expect.Must(calibrate.NewPosterior(expect.Must(calibrate.NewPrior(parameters, calibrate.Joint{})), expect.Must(calibrate.Emulated(f.lineModel, data))))
	f.draws = expect.Must(f.posterior.Calibrate(t.Context(), sampler.Options{ESS: 5000}, 1, sampler.Hooks{}))
	f.predictor = calibrate.Predictor{
		Parameters: parameters,
		Outputs:    func() ([]string, error) { return f.names(), nil },
		Emulator:   func([]string) (emulator.Emulator, error) { return f.lineModel, nil },
	}
	return f
}

// covariance is that of the true values at two points before any data. The data span 1 in x, which is the process's length.
func (f lineFit) covariance(a, b float64) float64 {
	h := math.Sqrt(5) * math.Abs(a-b)
	return (1+a)*(1+b) + f.sd*f.sd*(1-a)*(1-b) + f.amplitude*f.amplitude*(1+h+h*h/3)*math.Exp(-h)
}

// given returns the exact mean and sd of a quantity, given the data and any more measurements, from its variance and its covariance with each point.
func (f lineFit) given(variance float64, with func(x float64) float64, more []float64, sigma float64) (mean, sd float64) {
	x := slices.Concat(f.x[:len(f.values)], more)
	c, cross := mat.NewDense(len(x), len(x), nil), mat.NewVecDense(len(x), lists.Map(x, with))
	c.Apply(func(i, j int, _ float64) float64 {
		noise := map[bool]float64{true: f.sigma, false: sigma}[i < len(f.values)]
		return f.covariance(x[i], x[j]) + map[bool]float64{true: noise * noise}[i == j]
	}, c)
	var gain mat.VecDense
	_ = gain.SolveVec(c, cross)
	return mat.Dot(&gain, mat.NewVecDense(len(x), append(slices.Clone(f.values), more...))), math.Sqrt(variance - mat.Dot(&gain, cross))
}

func (f lineFit) rows(sigma float64, x ...float64) calibrate.Rows {
	return calibrate.Rows{Measurements: calibrate.Measurements{Observables: lineModel{x: x}.names(), Sigma: slices.Repeat([]float64{sigma}, len(x))}}
}

func TestPredictionsAgreeWithTheClosedForm(t *testing.T) {
	for _, f := range []lineFit{
		{lineModel: lineModel{[]float64{0, 0.5, 1, 0.25, 3}, 0}, values: []float64{0.9, 1, 2.3}, sigma: 0.05, amplitude: 0.5},
		{lineModel: lineModel{[]float64{0, 0.5, 1, 0.25, 3}, 0.3}, values: []float64{0.9, 1, 2.3}, sigma: 0.05, amplitude: 0.5},
		{lineModel: lineModel{[]float64{0, 0.25, 3}, 0.3}, values: []float64{0.9}, sigma: 0.02},
	} {
		f = f.calibrated(t)
		p := expect.Must(f.posterior.Predict(t.Context(), f.draws.Draws, f.rows(0, f.x...), 1, f.predictor))
		for j, x := range f.x {
			what := fmt.Sprintf("y[%g] with an emulator's error of %g and a discrepancy of %g", x, f.sd, f.amplitude)
			mean, sd := stat.MeanStdDev(mat.Col(nil, j, p.True), nil)
			wantMean, wantSD := f.given(f.covariance(x, x), func(other float64) float64 { return f.covariance(x, other) }, nil, 0)
			if j < len(f.values) || f.sd == 0 {
				expect.Near(t, "the mean of "+what, mean, wantMean, 0.07*wantSD)
				expect.Near(t, "the sd of "+what, sd, wantSD, 0.05*wantSD)
			} else if missed := math.Hypot(wantSD, mean-wantMean); sd < 0.95*missed {
				// Part of the emulator's error at an unmeasured row is drawn afresh. At x = 3 it is opposed to that at the data.
				t.Errorf("%s has the sd %g, and errs by %g", what, sd, missed)
			}
		}
	}
}

func TestForecastKnowsThatRemeasuringKeepsTheEmulatorsError(t *testing.T) {
	f := lineFit{lineModel: lineModel{[]float64{0, 1}, 0.3}, values: []float64{0.5}, sigma: 0.1}.calibrated(t)
	slope := func(x float64) float64 { return 1 + x }
	plan := expect.Must(f.posterior.Plan(t.Context(), f.draws.Draws, f.rows(0.001, 0, 1), map[string]calibrate.Derived{"twice": {Formula: "2 * theta"}}, 1, f.predictor))
	forecasts := expect.Must(plan.Forecast(t.Context(), 1))
	for i, x := range []float64{1, 0} { // the emulator is exact at x = 1
		_, want := f.given(1, slope, []float64{x}, 0.001)
		expect.Near(t, fmt.Sprint("the sd after measuring at ", x), forecasts[0].Ranking[i].ExpectedSD, want, 0.05*want)
		expect.Near(t, "that of a derived quantity", forecasts[1].Ranking[i].ExpectedSD, 2*want, 0.1*want)
	}
	expect.Near(t, "the sd with an exact emulator", forecasts[0].EmulatorAlone, 1/math.Sqrt(1+100), 0.005)
	expect.Near(t, "that after remeasuring too", forecasts[0].Ranking[1].ExactEmulator, 0.001, 0.00005)
}

func TestDerivedQuantitiesOfOutputs(t *testing.T) {
	f := lineFit{lineModel: lineModel{[]float64{0, 0.5, 1}, 0.3}, values: []float64{0.6, 0.8, 1}, sigma: 0.2}.calibrated(t)
	over := &calibrate.Over{Name: "t", Range: []float64{0, 1}, Points: 9}
	review := expect.Must(f.posterior.Review(f.draws, map[string]calibrate.Derived{
		"area": {Formula: "integral(y)"}, "middle": {Formula: "`y[0.5]`"}, "nothing": {Formula: "area - middle"},
		"bump": {Formula: "theta - (t - theta) ** 2", Over: over}, "peak": {Formula: "argmax(bump) - max(bump)"},
		"shifted": {Formula: "y + bump", Over: over},
	}, 1, f.predictor))
	of := func(name string) calibrate.Quantity {
		return review.Quantities[slices.IndexFunc(review.Quantities, func(q calibrate.Quantity) bool { return q.Name == name })]
	}
	mean, sd := f.given(f.covariance(0.5, 0.5), func(x float64) float64 { return f.covariance(0.5, x) }, nil, 0)
	expect.Near(t, "the area", of("area").Mean, mean, 0.07*sd)
	expect.Near(t, "its sd", of("area").SD, sd, 0.05*sd)
	expect.Near(t, "the upper end of its prior", of("area").Prior.Q95, 1.645*math.Sqrt(f.covariance(0.5, 0.5)), 0.15)
	expect.Near(t, "the sd of a difference in which the errors cancel", of("nothing").SD, 0, 1e-9)
	expect.Near(t, "the place of a peak less its height", of("peak").Q95, 0, 1e-9)
	expect.Near(t, "a curve of a curve", review.Curves[1].Posterior[4].Median, mean+review.Curves[0].Posterior[4].Median, 0.03)

	for text, want := range map[string]string{
		"y": "y is a curve", "integral(other)": "other is a number", "`y[2]`": "outside the runs' grid", "thetta": `"theta"`,
		"max(z)": `named "z"`, "back": "depends on itself", "bump": "bump is a curve",
	} {
		derived := map[string]calibrate.Derived{"q": {Formula: text}, "other": {Formula: "1"}, "back": {Formula: "q"}, "bump": {Formula: "t", Over: over}}
		if err := calibrate.CheckDerived(derived, f.predictor.Parameters, f.predictor); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}
