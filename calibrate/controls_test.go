package calibrate

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

var shotParameters = []Parameter{Uniform("a", 0, 1), {Name: "c", Range: []float64{0, 1}, Control: true}}

func shotCurve(x, a, c float64) float64 { return (1 + c) * math.Exp(-a*x) * (2 + math.Sin(4*c*x+3*a)) }

// shots measures the curve at three x off the runs' grid, at each of so many settings.
func shots(settings int, a, sigma float64, seed uint64) Measurements {
	m, random := Measurements{Controls: []Control{{Name: "c"}}}, rng.New(seed, "shots")
	for s := range settings {
		for _, x := range []float64{0.3, 0.55, 0.95} {
			c := (float64(s) + 0.5) / float64(settings)
			m.Observables, m.Controls[0].Values = append(m.Observables, curve.Name("y", x)), append(m.Controls[0].Values, c)
			m.Values, m.Sigma = append(m.Values, shotCurve(x, a, c)+sigma*random.NormFloat64()), append(m.Sigma, sigma)
		}
	}
	return m
}

func shotRuns(n int, seed uint64) emulator.Runs {
	grid := floats.Span(make([]float64, 11), 0, 1)
	r := emulator.Runs{Space: Space(shotParameters), X: design.LatinHypercube(n, 2, rng.New(seed, "runs")), Y: mat.NewDense(n, len(grid), nil)}
	for _, x := range grid {
		r.Observables = append(r.Observables, curve.Name("y", x))
	}
	r.Y.Apply(func(i, j int, _ float64) float64 { return shotCurve(grid[j], r.X.At(i, 0), r.X.At(i, 1)) }, r.Y)
	return r
}

// moments returns the mean and sd of a posterior in one parameter on [0, 1], by quadrature.
func moments(t *testing.T, term *Term) (mean, sd float64) {
	t.Helper()
	prior, _ := NewPrior(shotParameters, Joint{})
	p, err := NewPosterior(prior, term)
	if err != nil {
		t.Fatal(err)
	}
	const n = 2000
	u, weights := floats.Span(make([]float64, n), 0, 1), make([]float64, n)
	if err := p.LogLikelihood(weights, mat.NewDense(n, 1, u)); err != nil {
		t.Fatal(err)
	}
	total, square := floats.LogSumExp(weights), 0.0
	for i, w := range weights {
		mean, square = mean+math.Exp(w-total)*u[i], square+math.Exp(w-total)*u[i]*u[i]
	}
	return mean, math.Sqrt(square - mean*mean)
}

func emulatedShots(t *testing.T, m Measurements, runs emulator.Runs) *Term {
	t.Helper()
	data, err := NewData(m, ErrorModel{})
	if err != nil {
		t.Fatal(err)
	}
	model, err := System{Runs: runs, Data: data}.train(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	term, err := Emulated(model, data)
	if err != nil {
		t.Fatal(err)
	}
	return term
}

// For y = a·c, the posterior is normal with the mean Σcy/Σc² and the sd σ/√Σc². A row may repeat.
func TestDirectControlsMatchTheClosedForm(t *testing.T) {
	c, y := []float64{0.9, 0.2, 0.5, 0.5}, []float64{0.46, 0.09, 0.27, 0.23}
	data, err := NewData(Measurements{Observables: slices.Repeat([]string{"y"}, 4), Values: y, Sigma: slices.Repeat([]float64{0.02}, 4), Controls: []Control{{Name: "c", Values: c}}}, ErrorModel{})
	if err != nil {
		t.Fatal(err)
	}
	model := Function([]string{"c", "a"}, func(y, theta []float64) { y[0] = theta[0] * theta[1] })
	model.Jacobian = func(dst, jacobian, points *mat.Dense) {
		_ = model.Predict(dst, points)
		jacobian.Apply(func(i, j int, _ float64) float64 { return points.At(i, 1-j) }, jacobian)
	}
	term, err := Direct(model, data)
	if err != nil {
		t.Fatal(err)
	}
	mean, sd := moments(t, term)
	expect.Near(t, "mean", mean, floats.Dot(c, y)/floats.Dot(c, c), 1e-6)
	expect.Near(t, "sd", sd, 0.02/floats.Norm(c, 2), 1e-6)

	prior, _ := NewPrior(shotParameters, Joint{})
	p, _ := NewPosterior(prior, term)
	_, gradient := p.Gradients()
	slope := mat.NewDense(1, 1, nil)
	gradient(make([]float64, 1), slope, mat.NewDense(1, 1, []float64{0.4}))
	expect.Near(t, "slope", slope.At(0, 0), (mean-0.4)/(sd*sd), 0.01)

	// Measurements that are all off by the same error of interpolation gain nothing by their number.
	model.InterpolationError = []float64{0.1}
	if term, err = Direct(model, data); err != nil {
		t.Fatal(err)
	}
	if _, wider := moments(t, term); wider < 0.09 {
		t.Errorf("with an error of interpolation of 0.1 the sd is %.3f", wider)
	}
}

func TestAmpleRunsGiveThePosteriorOfTheModelItself(t *testing.T) {
	m := shots(6, 0.4, 0.05, 1)
	data, _ := NewData(m, ErrorModel{})
	direct, err := Direct(Function([]string{"a", "c"}, func(y, theta []float64) {
		for j, x := range []float64{0.3, 0.55, 0.95} {
			y[j] = shotCurve(x, theta[0], theta[1])
		}
	}), data)
	if err != nil {
		t.Fatal(err)
	}
	wantMean, wantSD := moments(t, direct)
	mean, sd := moments(t, emulatedShots(t, m, shotRuns(80, 1)))
	expect.Near(t, "mean", mean, wantMean, 0.1*wantSD)
	expect.Near(t, "sd", sd, wantSD, 0.05*wantSD)
}

// With 14 runs the emulator's error matters, and 30 shots would be too sure if it averaged away.
func TestManyShotsAndFewRunsCoverTheTruth(t *testing.T) {
	const trials = 10
	covered := 0
	for seed := range uint64(trials) {
		truth := 0.1 + 0.8*rng.New(seed, "truth").Float64()
		mean, sd := moments(t, emulatedShots(t, shots(30, truth, 0.01, seed), shotRuns(14, seed)))
		if math.Abs(mean-truth) < 1.645*sd {
			covered++
		}
	}
	if covered < 8 {
		t.Errorf("90%% intervals cover %d truths of %d", covered, trials)
	}
}

func TestTheOrderOfRowsChangesNoBit(t *testing.T) {
	run := func(m Measurements) []float64 {
		data, _ := NewData(m, ErrorModel{})
		r, err := Run(context.Background(), Study{Parameters: shotParameters, Systems: []System{{Runs: shotRuns(20, 1), Data: data}}, Sampler: sampler.Options{ESS: 100}})
		if err != nil {
			t.Fatal(err)
		}
		return r.Draws.Draws.RawMatrix().Data
	}
	m := shots(3, 0.4, 0.05, 1)
	forward := run(m)
	slices.Reverse(m.Observables)
	slices.Reverse(m.Values)
	slices.Reverse(m.Controls[0].Values)
	if !slices.Equal(forward, run(m)) {
		t.Error("the draws differ")
	}
}

func TestAStudyRefusesRowsByTheirLine(t *testing.T) {
	for want, spoil := range map[string]func(m *Measurements){
		"data.csv:3: y[1.5] lies outside the runs' grid": func(m *Measurements) { m.Observables[1] = "y[1.5]" },
		"data.csv:4: c is 2, outside its range":          func(m *Measurements) { m.Controls[0].Values[2] = 2 },
		"does not set the control c":                     func(m *Measurements) { m.Controls = nil },
		"set a, which is not a control":                  func(m *Measurements) { m.Controls[0].Name = "a" },
	} {
		m := shots(1, 0.4, 0.05, 1)
		m.Files, m.Lines = slices.Repeat([]string{"data.csv"}, 3), []int{2, 3, 4}
		spoil(&m)
		data, _ := NewData(m, ErrorModel{})
		if _, err := Run(context.Background(), Study{Parameters: shotParameters, Systems: []System{{Runs: shotRuns(10, 1), Data: data}}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, not %q", err, want)
		}
	}
}
