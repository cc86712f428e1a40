package emulator

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Validation compares predictions with runs that did not inform them. The
// overall scores are averages over the observables that vary. A score that is
// not defined is NaN, such as the NRMSE of a constant, or any score without runs.
type Validation struct {
	// Method is "held-out" or "leave-one-out".
	Method string `json:"method"`
	// NRMSE is the root mean square error in units of the observable's sd over
	// the training runs. NMedAE has the median absolute error in its place.
	NRMSE  float64 `json:"nrmse"`
	NMedAE float64 `json:"nmedae"`
	// Coverage90 is the share of values within 1.645 SD of the mean.
	Coverage90 float64 `json:"coverage90"`
	// MedianPull is the median of |Truth − Mean|/SD, ideally 0.67. It tells how
	// far off the intervals are once they cover nothing.
	MedianPull  float64           `json:"median_pull"`
	Observables []ObservableScore `json:"observables"`

	// Missing names the model's parameters and observables that the runs lack. No run is usable then.
	Missing []string `json:"missing,omitempty"`
	// Runs are the indices of the runs that the rows below stand for. SD includes
	// each run's own error if the model was trained with such errors.
	Runs            []int      `json:"runs"`
	Truth, Mean, SD *mat.Dense `json:"-"`
}

// ObservableScore is one observable's part of a [Validation].
type ObservableScore struct {
	Name       string  `json:"name"`
	NRMSE      float64 `json:"nrmse"`
	NMedAE     float64 `json:"nmedae"`
	Coverage90 float64 `json:"coverage90"`
	// The mean and sd of (Truth − Mean)/SD, ideally 0 and 1.
	ResidualMean float64 `json:"residual_mean"`
	ResidualSD   float64 `json:"residual_sd"`
	MedianPull   float64 `json:"median_pull"`
}

// Validate scores the model on the held-out runs, which may be nil. If none of
// them is usable, it leaves out each of the training runs in turn.
func (m *Model) Validate(training Runs, heldOut *Runs) (Validation, error) {
	if heldOut != nil {
		if err := heldOut.check(); err != nil {
			return Validation{}, err
		}
		if v := m.HeldOut(*heldOut); v.Missing != nil {
			return v, fault.Setting("validation", "the validation runs lack %s", fault.List(v.Missing)).
				WithFix("Give them every parameter and observable of the training runs, under the same names.")
		} else if len(v.Runs) > 0 {
			return v, nil
		}
	}
	return m.LeaveOneOut(training), nil
}

// Validation returns the scores that the model carries, by which a calibration
// judges it. [Train] gives it those of [Model.LeaveOneOut]. After [Restore] it
// has none, and Method is empty.
func (m *Model) Validation() Validation { return m.validation() }

// WithValidation returns the same emulator, carrying other scores.
func (m *Model) WithValidation(v Validation) *Model {
	other := *m
	other.validation = func() Validation { return v }
	return &other
}

// HeldOut scores the model on runs that it has not seen. Their columns are found
// by name, and further ones are ignored. If no run is usable, Runs is empty.
func (m *Model) HeldOut(test Runs) Validation {
	test, missing := test.columns(m.Space(), m.Basis().Observables)
	usable, _ := test.split()
	if len(usable) == 0 {
		v := Validation{Method: "held-out", Missing: missing}
		v.average(nil)
		return v
	}
	test = test.subset(usable)
	return m.score("held-out", test, usable, m.Predict(test.X))
}

// LeaveOneOut scores the model on its own runs, each predicted from the others.
// The basis and the hyperparameters stay those of all the runs.
func (m *Model) LeaveOneOut(runs Runs) Validation {
	runs, _ = runs.columns(m.Space(), m.Basis().Observables)
	runs = runs.averaged(m.options)
	return m.leaveOneOut(runs.subset(m.reduction.about.Used))
}

func (m *Model) leaveOneOut(used Runs) Validation {
	return m.score("leave-one-out", used, m.reduction.about.Used, m.basis.invert(m.family.leftOut()))
}

// score compares the runs, whose indices are rows, with their predictions.
func (m *Model) score(method string, runs Runs, rows []int, p Prediction) Validation {
	v := Validation{Method: method, Runs: rows, Truth: runs.Y, Mean: p.Mean, SD: p.SD}
	if m.reduction.scoreNoise != nil {
		m.addRunNoise(v, runs.Errors)
	}
	spreads := m.reduction.spreadsFor(runs.Y)
	v.Observables = perColumn(v.Truth, func(j int, truth []float64) ObservableScore {
		return scoreObservable(m.Basis().Observables[j], truth, mat.Col(nil, j, v.Mean), mat.Col(nil, j, v.SD), spreads[j])
	})
	var varying []ObservableScore
	for j, s := range v.Observables {
		if spreads[j] > 0 {
			varying = append(varying, s)
		}
	}
	v.average(varying)
	return v
}

// spreadsFor returns the unit of each observable's error on the tested values: its sd over
// the training runs. Outliers would flatter the score, so they count only as far as the
// tested values, which nothing screens, vary as much.
func (r *Reduction) spreadsFor(tested *mat.Dense) []float64 {
	all := r.columns.RawRowView(spreadRow)
	if r.keptSpread == nil {
		return all
	}
	return perColumn(tested, func(j int, column []float64) float64 {
		return max(r.keptSpread.At(0, j), min(all[j], stat.PopStdDev(column, nil)))
	})
}

// average sets the overall scores, to NaN if there are no observables.
func (v *Validation) average(scores []ObservableScore) {
	mean := func(score func(ObservableScore) float64) float64 { return stat.Mean(lists.Map(scores, score), nil) }
	v.NRMSE = mean(func(s ObservableScore) float64 { return s.NRMSE })
	v.NMedAE = mean(func(s ObservableScore) float64 { return s.NMedAE })
	v.Coverage90 = mean(func(s ObservableScore) float64 { return s.Coverage90 })
	v.MedianPull = mean(func(s ObservableScore) float64 { return s.MedianPull })
}

// scoreObservable compares one observable's values with their predictions.
func scoreObservable(name string, truth, mean, sd []float64, spread float64) ObservableScore {
	const rounding = 1e-12
	n := float64(len(truth))
	errors, pulls := make([]float64, len(truth)), make([]float64, len(truth))
	for i, y := range truth {
		// A constant has an sd of zero. Its pull is zero where it is right, and infinite elsewhere.
		if errors[i] = y - mean[i]; sd[i] != 0 || math.Abs(errors[i]) > rounding*math.Abs(y) {
			pulls[i] = errors[i] / sd[i]
		}
	}
	if spread == 0 {
		spread = math.NaN()
	}
	medianSize := func(values []float64) float64 {
		if floats.HasNaN(values) {
			return math.NaN()
		}
		return numeric.Median(lists.Map(values, math.Abs))
	}
	s := ObservableScore{
		Name: name, NRMSE: floats.Norm(errors, 2) / math.Sqrt(n) / spread, NMedAE: medianSize(errors) / spread, MedianPull: medianSize(pulls),
		Coverage90: coverage90(pulls),
	}
	s.ResidualMean, s.ResidualSD = stat.PopMeanStdDev(pulls, nil)
	return s
}

// coverage90 returns the share of the pulls that lie within a normal distribution's central 90%.
func coverage90(pulls []float64) float64 {
	return float64(floats.Count(func(pull float64) bool { return math.Abs(pull) < z90 }, pulls)) / float64(len(pulls))
}

// addRunNoise widens the predictions by the test runs' errors, or by the
// typical error of a single training run where a test run has none.
func (m *Model) addRunNoise(v Validation, errors *mat.Dense) {
	noise, replicates := m.reduction.columns.RawRowView(noiseRow), max(1, m.reduction.about.Replicates)
	v.SD.Apply(func(i, j int, sd float64) float64 {
		if errors != nil && errors.At(i, j) > 0 && numeric.Finite(errors.At(i, j)) {
			return math.Hypot(sd, errors.At(i, j))
		}
		return math.Hypot(sd, math.Sqrt(noise[j]*replicates)/m.Basis().Transforms[j].Slope(v.Mean.At(i, j)))
	}, v.SD)
}
