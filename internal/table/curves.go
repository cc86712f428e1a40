package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// longColumns are those of a table with a row for each point of each run.
var longColumns = []string{"run", "group", "x", "value"}

func (s *sheet) isLong() bool {
	_, lacking := partition(longColumns, s.header)
	return lacking == nil
}

// openOutputs looks for the header of a long table first, since the rows of one
// name observables, and could pass for a header.
func (d document) openOutputs(layout *Layout, observables []string) (*sheet, error) {
	const top = 1 << 14 // bytes that hold any title, and spare a wide table the search
	if layout == nil && strings.Contains(fold(d.text[:min(len(d.text), top)]), "group") {
		if s, err := d.open(longColumns); err == nil && s.isLong() {
			return s, nil
		}
	}
	return d.openAs(layout, observables)
}

// runCurves is an output of all the design's runs, each on its own grid. A run that
// lacks it has the zero value.
type runCurves struct {
	file, name string
	runs       []curve.Curve
	// single marks a plain observable, which is kept as one point at x = 0.
	single bool
}

// readLong reads a long table. A row without an x is a plain observable.
func (j *runJoin) readLong(s *sheet) error {
	columns, err := s.columns(longColumns, "error")
	if err != nil {
		return err
	}
	ids := &runTable{Matrix: &Matrix{File: s.file}, kind: runID}
	type key struct {
		group  string
		single bool
	}
	var order []key
	placeOfID, found := map[string]int{}, map[key]map[int]*curve.Curve{}
	err = s.eachFilled(func(r row) error {
		id := r.cell(columns[0])
		if _, seen := placeOfID[id]; !seen {
			id = strings.Clone(id)
			placeOfID[id], ids.ids, ids.Lines, ids.blank = len(ids.ids), append(ids.ids, id), append(ids.Lines, r.line), append(ids.blank, false)
		}
		x, errX := s.number(r, columns[2])
		value, errValue := s.number(r, columns[3])
		sd, err := s.number(r, columns[4])
		k := key{r.cell(columns[1]), math.IsNaN(x)}
		if k.group == "" {
			return fault.At(s.file, r.line, "this row has no group")
		} else if found[key{k.group, !k.single}] != nil {
			return fault.At(s.file, r.line, "some rows of %s have an x, and others have none", quote(k.group))
		} else if found[k] == nil {
			k.group = strings.Clone(k.group)
			order, found[k] = append(order, k), map[int]*curve.Curve{}
		}
		c := found[k][placeOfID[id]]
		if c == nil {
			c = &curve.Curve{}
			found[k][placeOfID[id]] = c
		} else if k.single {
			return fault.At(s.file, r.line, "run %s has a second value for %s, and no x", quote(id), quote(k.group))
		}
		if k.single {
			x = 0
		}
		c.X, c.Values, c.Errors = append(c.X, x), append(c.Values, value), append(c.Errors, sd)
		return cmp.Or(errX, errValue, err)
	})
	if err != nil {
		return err
	}
	rows, err := matchByID(j.design, ids)
	if j.design.kind != runID && (err != nil || rows[0] == absent) {
		return fault.At(s.file, 0, "%s has no column `run`, so the runs here must count its %d rows from 0", j.design.File, len(j.design.Lines)).
			WithFix("Give it a column `run` with the names that the runs have here.")
	} else if err != nil {
		return err
	}
	for _, k := range order {
		all := runCurves{file: s.file, name: k.group, single: k.single, runs: make([]curve.Curve, len(rows))}
		for run, i := range rows {
			if c := found[k][i]; c != nil {
				all.runs[run] = *c
			}
		}
		if i := j.curve(k.group, k.single); i != absent {
			return fault.At(s.file, 0, "%s is also in %s", quote(k.group), j.curves[i].file).WithFix("Keep all the runs of a group in one table, under one spelling.")
		}
		j.curves = append(j.curves, all)
	}
	return nil
}

// curve returns the place of an output among those of the long tables, or absent.
func (j *runJoin) curve(name string, single bool) int {
	return slices.IndexFunc(j.curves, func(c runCurves) bool { return c.single == single && fold(c.name) == fold(name) })
}

// inLong reports whether a long table gives an observable.
func (j *runJoin) inLong(name string) bool {
	group, _, _ := curve.Parse(name)
	return j.curve(name, true) != absent || j.curve(group, false) != absent
}

// wholeCurves returns the columns to read for the observables: their own, but all the
// points of a curve in the header if one that is wanted is not among them. It names
// those curves as the observables do.
func wholeCurves(observables, header []string) (columns, groups []string) {
	if observables == nil {
		return nil, nil
	}
	offered, replaced := curve.Find(header), map[string]bool{}
	for _, p := range curve.Find(observables) {
		wanted := lists.Pick(observables, p.Places)
		_, lacking := partition(wanted, header)
		if i := slices.IndexFunc(offered, func(o curve.Points) bool { return fold(o.Group) == fold(p.Group) }); i >= 0 && lacking != nil {
			columns, groups = append(columns, lists.Pick(header, offered[i].Places)...), append(groups, p.Group)
			for _, name := range wanted {
				replaced[name] = true
			}
		}
	}
	return append(slices.DeleteFunc(slices.Clone(observables), func(name string) bool { return replaced[name] }), columns...), groups
}

// takeCurves moves the columns of the named curves out of the runs.
func (r *Runs) takeCurves(file string, groups []string) (curves []runCurves) {
	if groups == nil {
		return nil
	}
	kept := len(r.Observables) // wholeCurves has put those columns last
	for _, p := range curve.Find(r.Observables) {
		i := slices.IndexFunc(groups, func(name string) bool { return fold(name) == fold(p.Group) })
		if i < 0 {
			continue
		}
		all := runCurves{file: file, name: groups[i]}
		for run := range r.Design.Lines {
			all.runs = append(all.runs, p.Curve(r.Outputs.RawRowView(run), linalg.Row(r.Errors, run)))
		}
		curves, kept = append(curves, all), min(kept, slices.Min(p.Places))
	}
	r.Observables = r.Observables[:kept]
	return curves
}

// addCurves appends each curve that the observables ask for, on a common grid or
// at just the points that they name. Runs that do not reach those have failed.
func (r *Runs) addCurves(curves []runCurves, observables []string, atNeeded bool, nameOf func(run int) string) error {
	if curves == nil {
		return nil
	}
	wanted, points := indexNames(observables), curve.Find(observables)
	var aligned []curve.Aligned
	for _, c := range curves {
		var x []float64
		if i := wanted.find(c.name); c.single && i >= 0 {
			c.name = observables[i]
		} else if i := slices.IndexFunc(points, func(p curve.Points) bool { return fold(p.Group) == fold(c.name) }); !c.single && i >= 0 {
			c.name, x = points[i].Group, points[i].X
		} else if len(observables) > 0 {
			continue
		}
		beyond := c.beyond(x)
		failures := c.dropFailed(x, nameOf)
		if len(failures) == len(c.runs) {
			return &curve.LookupError{Output: beyond, Input: fault.At(c.file, 0, "no run gives all that is needed of %s; %s", quote(c.name), failures[0]).
				WithFix("Curves are never extrapolated. Leave such rows of the data out with `data.select`.")}
		}
		if !atNeeded {
			x = nil
		}
		a := curve.Align(c.name, c.runs, x)
		if len(a.Names) == 0 {
			return fault.At(c.file, 0, "the runs of %s have no range of x in common", quote(c.name))
		} else if c.single {
			a.Names = []string{c.name}
		}
		aligned, r.Failures = append(aligned, a), append(r.Failures, failures...)
	}
	r.appendAligned(aligned)
	return nil
}

// beyond names a point at one end of x that no run reaches, or is empty.
func (c runCurves) beyond(x []float64) string {
	if len(x) == 0 {
		return ""
	}
	for _, end := range []float64{slices.Min(x), slices.Max(x)} {
		if !slices.ContainsFunc(c.runs, func(one curve.Curve) bool {
			return one.X != nil && one.Check() == nil && one.Reaches([]float64{end}) == nil
		}) {
			return curve.Name(c.name, end)
		}
	}
	return ""
}

// dropFailed clears the runs that cannot be interpolated to x, and says why.
func (c runCurves) dropFailed(x []float64, nameOf func(run int) string) (failures []string) {
	for run, one := range c.runs {
		err := fmt.Errorf("it gave no value for %s", c.name)
		if one.Name = c.name; one.X != nil {
			if err = one.Check(); err == nil {
				err = one.Reaches(x)
			}
		}
		if err != nil {
			c.runs[run], failures = curve.Curve{}, append(failures, fmt.Sprintf("run %s: %v", nameOf(run), err))
		}
	}
	return failures
}

func (r *Runs) appendAligned(aligned []curve.Aligned) {
	plain := len(r.Observables)
	bias := make([]float64, plain)
	for _, a := range aligned {
		r.Observables, bias = slices.Concat(r.Observables, a.Names), append(bias, a.Bias...)
	}
	values, errs := unknownMatrix(len(r.Design.Lines), len(bias)), unknownMatrix(len(r.Design.Lines), len(bias))
	for run := range r.Design.Lines {
		copy(values.RawRowView(run)[:plain], linalg.Row(r.Outputs, run))
		copy(errs.RawRowView(run)[:plain], linalg.Row(r.Errors, run))
		from := plain
		for _, a := range aligned {
			copy(values.RawRowView(run)[from:], a.Runs[run].Values)
			copy(errs.RawRowView(run)[from:], a.Runs[run].Errors)
			from += len(a.Names)
		}
	}
	if r.Outputs, r.Errors = values, nil; slices.ContainsFunc(errs.RawMatrix().Data, func(e float64) bool { return !math.IsNaN(e) }) {
		r.Errors = errs
	}
	if slices.Max(bias) > 0 {
		r.Interpolation = bias
	}
}
