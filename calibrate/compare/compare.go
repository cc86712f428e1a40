package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/internal/lists"
)

// Model is one finished calibration.
type Model struct {
	Name string
	// Evidence is nil for a method that gives none.
	Evidence *calibrate.Evidence
	// Data holds the value and the error of each measurement, by name.
	Data        map[string][2]float64
	Quantities  []Quantity
	Curves      []calibrate.Curve
	Predictions []Prediction
}

// Quantity is a parameter or a derived number, with its finite, equally weighted draws.
type Quantity struct {
	Name  string
	Draws []float64
}

// Factor weighs one model against the best.
type Factor struct {
	Model       string             `json:"model"`
	LogEvidence calibrate.Evidence `json:"log_evidence"`
	// LogFactor is ln Z − ln Z of the best model, so it is never positive.
	LogFactor calibrate.Evidence `json:"log_bayes_factor"`
	// Strength reads on the Jeffreys scale what is left of it beyond its errors. It is "best" for that model itself.
	Strength string `json:"strength"`
	// Probability is the model's, when all are equally likely beforehand. It allows for the errors too.
	Probability float64 `json:"probability"`
}

// Shift is how far a quantity lies from where the first model that has it puts it.
type Shift struct {
	Quantity string `json:"quantity"`
	From     string `json:"from"`
	To       string `json:"to"`
	// Difference is that of the means, and Sigmas the same over √(sd₁² + sd₂²).
	Difference float64 `json:"difference"`
	Sigmas     float64 `json:"sigmas"`
	// Width is the ratio of the standard deviations.
	Width float64 `json:"width_ratio"`
}

// Average is a quantity's posterior over all the models.
type Average struct {
	Name string  `json:"name"`
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
	calibrate.Band
}

// Result is a comparison. If Refused gives a reason, it has no factors and no averages.
type Result struct {
	Refused  string    `json:"refused,omitempty"`
	Factors  []Factor  `json:"bayes_factors"`
	Shifts   []Shift   `json:"shifts"`
	Averages []Average `json:"averages"`
	Curves   []Curve   `json:"curves"`
	// Predictions is nil unless some row is predicted by all the models.
	Predictions *Predictions `json:"predictions,omitempty"`
}

// Models compares two or more models. Quantities are matched by name.
func Models(models ...Model) *Result {
	r := &Result{Refused: refusal(models), Factors: []Factor{}, Shifts: shifts(models), Averages: []Average{}}
	if r.Refused == "" {
		r.Factors = factors(models)
	}
	if r.Curves, r.Predictions = curves(models, r.Factors), predictions(models, r.Factors); r.Refused != "" {
		return r
	}
	for _, q := range models[0].Quantities {
		if !slices.ContainsFunc(models, func(m Model) bool { return m.draws(q.Name) == nil }) {
			r.Averages = append(r.Averages, average(q.Name, models, r.Factors))
		}
	}
	return r
}

func (m Model) draws(name string) []float64 {
	if i := slices.IndexFunc(m.Quantities, func(q Quantity) bool { return q.Name == name }); i >= 0 {
		return m.Quantities[i].Draws
	}
	return nil
}

func refusal(models []Model) string {
	const rounding = 1e-9
	first := models[0]
	for _, m := range models[1:] {
		for _, name := range slices.Sorted(maps.Keys(m.Data)) {
			a, shared := first.Data[name]
			if b := m.Data[name]; !shared || math.Abs(a[0]-b[0])+math.Abs(a[1]-b[1]) > rounding*(math.Abs(a[0])+a[1]) {
				return fmt.Sprintf("%s and %s were calibrated to different data, starting with %s. Evidences compare only on the same measurements.", first.Name, m.Name, name)
			}
		}
		if len(m.Data) != len(first.Data) {
			return fmt.Sprintf("%s and %s were calibrated to different data: %d and %d measurements. Evidences compare only on the same ones.",
				first.Name, m.Name, len(first.Data), len(m.Data))
		}
	}
	if i := slices.IndexFunc(models, func(m Model) bool { return m.Evidence == nil }); i >= 0 {
		return models[i].Name + " has no evidence. Run it to convergence with the sampler method auto, smc or nested."
	}
	return ""
}

func factors(models []Model) []Factor {
	logs := lists.Map(models, func(m Model) float64 { return m.Evidence.Value })
	best, all, logOdds := floats.MaxIdx(logs), make([]Factor, len(models)), make([]float64, len(models))
	for i, m := range models {
		f := Factor{Model: m.Name, LogEvidence: *m.Evidence, Strength: "best"}
		if b, top := &f.LogFactor, models[best].Evidence; i != best {
			b.Value, b.Error, b.EmulatorError = logs[i]-logs[best], math.Hypot(m.Evidence.Error, top.Error), math.Hypot(m.Evidence.EmulatorError, top.EmulatorError)
			sd := math.Hypot(b.Error, b.EmulatorError)
			// The logistic function of ln B, averaged over a normal error, is nearly that of this (MacKay 1992).
			f.Strength, logOdds[i] = check.Jeffreys(-b.Value, sd), b.Value/math.Sqrt(1+math.Pi*sd*sd/8)
		}
		all[i] = f
	}
	for i := range all {
		all[i].Probability = math.Exp(logOdds[i] - floats.LogSumExp(logOdds))
	}
	return all
}

func shifts(models []Model) []Shift {
	all := []Shift{}
	for i, to := range models {
		for _, q := range to.Quantities {
			from := slices.IndexFunc(models[:i], func(m Model) bool { return m.draws(q.Name) != nil })
			if from < 0 {
				continue
			}
			before, sdBefore := stat.MeanStdDev(models[from].draws(q.Name), nil)
			after, sdAfter := stat.MeanStdDev(q.Draws, nil)
			s := Shift{Quantity: q.Name, From: models[from].Name, To: to.Name, Difference: after - before}
			if sdBefore > 0 { // a derived quantity may be constant
				s.Sigmas, s.Width = s.Difference/math.Hypot(sdBefore, sdAfter), sdAfter/sdBefore
			}
			all = append(all, s)
		}
	}
	return all
}

// average pools the draws, with each model's share of the weight its probability.
func average(name string, models []Model, factors []Factor) Average {
	var x, weights []float64
	for i, m := range models {
		draws := m.draws(name)
		x, weights = append(x, draws...), append(weights, slices.Repeat([]float64{factors[i].Probability / float64(len(draws))}, len(draws))...)
	}
	stat.SortWeighted(x, weights)
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, x, weights) }
	a := Average{Name: name, Band: calibrate.Band{Q05: quantile(0.05), Median: quantile(0.5), Q95: quantile(0.95)}}
	a.Mean, a.SD = stat.PopMeanStdDev(x, weights)
	return a
}
