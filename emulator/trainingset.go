package emulator

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// trainingSet is the runs that an emulator can learn from: those that did not
// fail and are no copies.
type trainingSet struct {
	runs []int // the run that each row stands for
	// x has the inputs, y the outputs in their own units, and errors theirs or is nil.
	x, y, errors *mat.Dense
	info         Info
}

func newTrainingSet(runs Runs, o Options) (*trainingSet, error) {
	if err := o.Check(runs.Space); err != nil {
		return nil, err
	}
	if err := runs.check(); err != nil {
		return nil, err
	}
	t, runs := new(trainingSet), runs.averaged(o)
	t.runs, t.info.FailedRuns = runs.split()
	huge := runs.having(func(y float64) bool { return unusable(y) && numeric.Finite(y) })
	switch {
	case t.runs == nil && huge != nil:
		return nil, fault.Setting("runs", "no run is usable: %s has values beyond ±%g, whose squares overflow", fault.List(huge), maxValue).
			WithFix("Give it in other units or as a logarithm, or leave it out of the data.")
	case t.runs == nil:
		return nil, fault.Setting("runs", "none of the %d runs has a finite value for every observable", len(t.info.FailedRuns)).
			WithFix("Leave the observables that are always missing out of the data.")
	case huge != nil:
		t.info.note("runs count as failed where these observables lie beyond ±%g: %s", maxValue, fault.List(huge))
	}
	if o.Noise == "per-run" && runs.Errors == nil {
		t.info.note("`noise: per-run` has no effect, since the runs declare no errors; their scatter counts as emulator error")
	}
	if distinct := runs.withoutCopies(t.runs); len(distinct) < len(t.runs) && !o.textbook() {
		if runs.Replicates == nil {
			t.info.note("%d runs are exact copies of others, and are left out", len(t.runs)-len(distinct))
		}
		t.runs = distinct
	}
	err := o.CheckSize(len(t.runs), len(runs.Space), len(runs.Observables))
	if err != nil {
		return nil, err
	}
	t.y = linalg.PickRows(runs.Y, t.runs)
	if o.filled().Noise == "per-run" && runs.Errors != nil {
		t.errors = linalg.PickRows(runs.Errors, t.runs)
		switch repaired := repairErrors(t.errors); {
		case repaired == len(t.runs)*len(runs.Observables):
			t.info.note("all %d run errors are zero, negative or missing, so any scatter counts as emulator error", repaired)
			t.errors = nil
		case repaired > 0:
			t.info.note("%d run errors are zero, negative or missing, and were replaced by their observable's median error", repaired)
		}
	}
	_, t.x, err = inputsOfRuns(runs, t.runs, o)
	return t, err
}

// drop removes the outliers, and lists them.
func (t *trainingSet) drop(outliers []int) {
	if len(outliers) == 0 {
		return
	}
	kept := lists.Where(len(t.runs), func(row int) bool { return !slices.Contains(outliers, t.runs[row]) })
	t.runs, t.x, t.y, t.errors = lists.Pick(t.runs, kept), linalg.PickRows(t.x, kept), linalg.PickRows(t.y, kept), linalg.PickRows(t.errors, kept)
	t.info.WildRuns = outliers
	t.info.note("left out as outliers, since no other run shows a sign of them: run %s, counted from 0; "+
		"if they show a true feature, set `emulator.wild: keep` and add runs there", fault.List(lists.Map(outliers, strconv.Itoa)))
}

// noteConstants names the observables that never vary.
func (t *trainingSet) noteConstants(observables []string) {
	var constant []string
	for j, sd := range spreads(t.y) {
		if sd == 0 {
			constant = append(constant, observables[j])
		}
	}
	if constant != nil {
		t.info.note("the same in every run, and predicted as that constant: %s", fault.List(constant))
	}
}

// inputsOfRuns compiles the inputs, and returns them with their values at the used runs.
func inputsOfRuns(runs Runs, used []int, o Options) (*inputs, *mat.Dense, error) {
	in, err := compileInputs(runs.Space, o)
	if err != nil {
		return nil, nil, err
	}
	x := in.of(runs.Space.ToUnit(linalg.PickRows(runs.X, used)))
	for row, run := range used {
		if slices.ContainsFunc(x.RawRowView(row), numeric.NotFinite) {
			return nil, nil, fault.Setting("emulator.inputs", "an input is not finite at run %d, counted from 0", run).WithFix("An input must be finite at every run.")
		}
	}
	return in, x, nil
}
