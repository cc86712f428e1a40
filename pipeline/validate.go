package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
)

// EmulatorSummary says what an emulator is made of and how well it predicts runs that it has not seen.
type EmulatorSummary struct {
	emulator.Info
	// Validation is "held-out" or, without validation runs, "leave-one-out".
	Validation string  `json:"validation"`
	Tested     int     `json:"tested_runs"`
	NRMSE      float64 `json:"nrmse"`
	NMedAE     float64 `json:"nmedae"`
	Coverage90 float64 `json:"coverage90"`
	MedianPull float64 `json:"median_pull"`
}

func (s *System) validate() step {
	return step{
		name: s.step("validate"), version: 1,
		needs: slices.Concat(s.runFiles(""), s.runFiles(heldOut), s.files(emulatorFile)),
		run: func(_ context.Context, out *output) error {
			model, err := s.Model()
			if err != nil {
				return err
			}
			v, err := s.test(model)
			if err != nil {
				return err
			}
			out.table(s.file(validationFile), validationTable(v))
			out.json(s.file(scoresFile), &EmulatorSummary{
				Info: model.Info(), Validation: v.Method, Tested: len(v.Runs),
				NRMSE: v.NRMSE, NMedAE: v.NMedAE, Coverage90: v.Coverage90, MedianPull: v.MedianPull,
			})
			return nil
		},
	}
}

// test scores the emulator on the validation runs, or else by leaving out one run at a time.
func (s *System) test(model *emulator.Model) (emulator.Validation, error) {
	held, err := s.HeldOutRuns()
	if err != nil {
		return emulator.Validation{}, err
	}
	if held != nil {
		if v := model.HeldOut(*held); len(v.Runs) > 0 { // they may all have failed
			return v, nil
		}
	}
	runs, err := s.TrainingRuns()
	if err != nil {
		return emulator.Validation{}, err
	}
	return model.LeaveOneOut(runs), nil
}

// validationTable has a row for each observable, whose lists have an item for each run tested.
func validationTable(v emulator.Validation) store.Table {
	t := store.Table{Meta: map[string]string{headerMeta: marshal(validationHeader{Method: v.Method, Runs: v.Runs})}}
	t.Add("observable", lists.Map(v.Observables, func(o emulator.ObservableScore) string { return o.Name }))
	t.Add("nrmse", lists.Map(v.Observables, func(o emulator.ObservableScore) float64 { return o.NRMSE }))
	t.Add("coverage90", lists.Map(v.Observables, func(o emulator.ObservableScore) float64 { return o.Coverage90 }))
	t.Add("residual_mean", lists.Map(v.Observables, func(o emulator.ObservableScore) float64 { return o.ResidualMean }))
	t.Add("residual_sd", lists.Map(v.Observables, func(o emulator.ObservableScore) float64 { return o.ResidualSD }))
	for i, m := range []*mat.Dense{v.Truth, v.Mean, v.SD} {
		lists := make([][]float64, len(v.Observables))
		for j := range lists {
			lists[j] = mat.Col(nil, j, m)
		}
		t.Add(validationLists[i], lists)
	}
	return t
}

var validationLists = [...]string{"truth", "mean", "sd"}

type validationHeader struct {
	Method string `json:"method"`
	Runs   []int  `json:"runs"`
}

// Scores returns the emulator's validation, observable by observable and run by run.
func (s *System) Scores() (emulator.Validation, error) {
	t, err := s.results.readTable(s.file(validationFile))
	var (
		header  validationHeader
		summary EmulatorSummary
	)
	if err = cmp.Or(err, json.Unmarshal([]byte(t.Meta[headerMeta]), &header), s.results.readJSON(s.file(scoresFile), &summary)); err != nil {
		return emulator.Validation{}, err
	}
	v := emulator.Validation{
		Method: header.Method, Runs: header.Runs,
		NRMSE: summary.NRMSE, NMedAE: summary.NMedAE, Coverage90: summary.Coverage90, MedianPull: summary.MedianPull,
	}
	for j, name := range store.Values[string](t, "observable") {
		at := func(column string) float64 { return store.Values[float64](t, column)[j] }
		v.Observables = append(v.Observables, emulator.ObservableScore{
			Name: name, NRMSE: at("nrmse"), Coverage90: at("coverage90"), ResidualMean: at("residual_mean"), ResidualSD: at("residual_sd"),
		})
	}
	for i, m := range []**mat.Dense{&v.Truth, &v.Mean, &v.SD} {
		*m = mat.NewDense(len(v.Runs), len(v.Observables), nil)
		for j, list := range store.Values[[]float64](t, validationLists[i]) {
			(*m).SetCol(j, list)
		}
	}
	return v, nil
}
