package emulator

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pca"
)

// cleaned is the transformed table of the runs that are kept. Its errors and its pilot may be nil.
type cleaned struct {
	values, errors *mat.Dense
	pilot          *pilot
}

// clean does all of Reduce but the decomposition.
func clean(runs Runs, o Options, transformable []bool) (*Reduction, *cleaned, error) {
	if err := o.Check(runs.Space); err != nil {
		return nil, nil, err
	}
	used, failed := runs.split()
	m := len(runs.Observables)
	if len(used) == 0 {
		return nil, nil, fault.Setting("runs", "none of the %d runs has a finite value for every observable", len(failed)).
			WithFix("Leave the observables that are always missing out of the data.")
	}
	info := Info{FailedRuns: failed}
	if distinct := runs.withoutCopies(used); len(distinct) < len(used) && !o.textbook() {
		info.note("%d runs are exact copies of others, and are left out", len(used)-len(distinct))
		used = distinct
	}
	if err := CheckSize(len(used), len(runs.Space), m); err != nil {
		return nil, nil, err
	}
	o = o.filled()
	r := &Reduction{about: reductionHeader{Observables: runs.Observables, Used: used, Info: info}}
	r.columns = mat.NewDense(columnRows, m, nil)
	y := rowsOf(runs.Y, used)
	r.describe(y)
	var runErrors *mat.Dense
	if o.Noise == "per-run" && runs.Errors != nil {
		runErrors = r.declaredErrors(rowsOf(runs.Errors, used))
	}

	var p *pilot
	if !o.textbook() || o.Transform == "auto" || o.Wild == "drop" {
		_, x, err := inputsOfRuns(runs, used, o)
		if err != nil {
			return nil, nil, err
		}
		if p, err = fitPilot(x, y); err != nil {
			return nil, nil, err
		}
	}
	values, valueErrors, err := r.prepare(p, y, runErrors, o, transformable)
	return r, &cleaned{values, valueErrors, p}, err
}

// prepare returns the transformed values and errors of the runs that are not wild.
func (r *Reduction) prepare(p *pilot, y, runErrors *mat.Dense, o Options, transformable []bool) (values, valueErrors *mat.Dense, err error) {
	transforms := slices.Repeat([]Transform{Identity}, len(r.about.Observables))
	if o.Transform == "log" {
		if transforms, err = logTransforms(r.about.Observables, y); err != nil {
			return nil, nil, err
		}
	}
	transform := func() {
		if o.Transform == "auto" {
			transforms = chooseTransforms(p, y, runErrors, transformable)
		}
		values, valueErrors = transformed(transforms, y, runErrors)
	}
	transform()
	if o.Wild == "drop" {
		if wild := wildRuns(p, values, valueErrors); wild != nil {
			kept := r.drop(wild)
			y, runErrors = rowsOf(y, kept), rowsOf(runErrors, kept)
			r.bound(y)
			if err := p.condition(rowsOf(p.x, kept)); err != nil {
				return nil, nil, err
			}
			transform() // the wild runs had a say in the first choice
		}
	}
	if !o.textbook() && valueErrors != nil {
		if count := tameSpikes(p, values, valueErrors); count > 0 {
			r.about.Info.choose("%d values with unusually large errors were down-weighted", count)
		}
	}
	r.about.Transforms = transforms
	names := make([]string, len(transforms))
	for j, t := range transforms {
		names[j] = t.String()
	}
	r.about.Info.choose("transform: %s", tally(names))
	return values, valueErrors, nil
}

// drop lists the given rows as wild, and returns the other rows.
func (r *Reduction) drop(wild []int) (kept []int) {
	var used []int
	var names []string
	for row, run := range r.about.Used {
		if slices.Contains(wild, row) {
			r.about.Info.WildRuns = append(r.about.Info.WildRuns, run)
			names = append(names, strconv.Itoa(run))
		} else {
			kept, used = append(kept, row), append(used, run)
		}
	}
	r.about.Used = used
	r.about.Info.note("left out as wild, since the others show no sign of them: run %s, counted from 0; "+
		"if they show a true feature, set `emulator.wild: keep` and add runs there", fault.List(names))
	return kept
}

// bound records each observable's extremes. A datum that only a wild run comes
// near then lies outside the runs, as it does for the emulator.
func (r *Reduction) bound(y *mat.Dense) {
	r.columns.SetRow(lowRow, perColumn(y, func(_ int, column []float64) float64 { return floats.Min(column) }))
	r.columns.SetRow(highRow, perColumn(y, func(_ int, column []float64) float64 { return floats.Max(column) }))
}

// describe records each observable's range and spread, and names the constant ones.
func (r *Reduction) describe(y *mat.Dense) {
	r.bound(y)
	n := float64(y.RawMatrix().Rows)
	_, sds := pca.Moments(y)
	var constant []string
	for j, sd := range sds {
		if r.columns.Set(spreadRow, j, sd*math.Sqrt((n-1)/n)); sd == 0 {
			constant = append(constant, r.about.Observables[j])
		}
	}
	if constant != nil {
		r.about.Info.note("the same in every run, and predicted as that constant: %s", fault.List(constant))
	}
}

// declaredErrors repairs the runs' errors, and returns nil if none is usable.
func (r *Reduction) declaredErrors(runErrors *mat.Dense) *mat.Dense {
	n, m := runErrors.Dims()
	switch unusable := repairErrors(runErrors); {
	case unusable == n*m:
		r.about.Info.note("all %d run errors are zero, negative or missing, so any scatter counts as emulator error", unusable)
		return nil
	case unusable > 0:
		r.about.Info.note("%d run errors are zero, negative or missing, and were replaced by their observable's median error", unusable)
	}
	return runErrors
}

// inputsOfRuns compiles the inputs, and returns them with their values at the used runs.
func inputsOfRuns(runs Runs, used []int, o Options) (*inputs, *mat.Dense, error) {
	in, err := compileInputs(runs.Space, o)
	if err != nil {
		return nil, nil, err
	}
	x := in.of(runs.Space.ToUnit(rowsOf(runs.X, used)))
	for row, run := range used {
		if slices.ContainsFunc(x.RawRowView(row), notFinite) {
			return nil, nil, fault.Setting("emulator.inputs", "an input is not finite at run %d, counted from 0", run).WithFix("An input must be finite at every run.")
		}
	}
	return in, x, nil
}
