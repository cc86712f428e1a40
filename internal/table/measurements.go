package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// Measurements are measured values with their errors, which are all standard
// deviations. Every slice has one entry for each row.
type Measurements struct {
	// Observables has the name of a point, such as time[1.5], for a row that gives a group
	// and an x. Such rows may repeat, as may all where there are controls.
	Observables []string
	Groups      []string // "" where the file gives none
	Values      []float64
	X           []float64 // NaN where the file gives none
	// Stat is the error that no other observable shares. It is NaN where the file
	// gives no error, or none that can be understood.
	Stat        []float64
	Systematics []Source
	Controls    []Control
	Files       []string
	Lines       []int
	// Relative tells, for each of Systematics, whether it was written in percent.
	Relative []bool
	// Columns lists the files' columns and error labels.
	Columns []ColumnUse

	// unclear is why an observable's errors cannot be understood. That matters
	// only if the observable is selected and no covariance replaces them.
	unclear []error
	// errorLabels are the entries of Columns that describe errors.
	errorLabels map[ColumnUse]bool
}

// Source is one cause of systematic error. An error is 0 for an observable that
// the source does not touch, and negative for one that it moves the other way.
type Source struct {
	Name   string // without "sys_", in the letter case of the file
	Errors []float64
}

// ColumnUse says how a column of a file, or the label of a HEPData error, was understood.
type ColumnUse struct{ File, Column, Use string }

// ReadMeasurements reads files of measurements, one after the other.
func ReadMeasurements(paths ...string) (*Measurements, error) {
	files := make([]DataFile, len(paths))
	for i, path := range paths {
		files[i].Path = path
	}
	return ReadDataFiles(files, Inputs{})
}

// ReadDataFiles is [ReadMeasurements] for files whose groups are renamed, and for a model with these inputs.
func ReadDataFiles(files []DataFile, in Inputs) (*Measurements, error) {
	documents := make([]document, len(files))
	var native []*jetscapeTable
	for i, file := range files {
		var err error
		if documents[i], err = load(file.Path); err != nil {
			return nil, err
		}
		if j := documents[i].jetscape(); j.kind == jetscapeData {
			native = append(native, j)
		}
	}
	groups := groupsOf(native)
	var sets []*dataSet
	for i, d := range documents {
		more, err := d.dataSets(files[i].Groups, groups[d.file], in)
		if err != nil {
			return nil, err
		}
		sets = append(sets, more...)
	}
	return collect(sets, in.Controls)
}

func (d document) dataSets(hepdataGroups []string, jetscapeGroup string, in Inputs) ([]*dataSet, error) {
	if d.isHEPData() {
		return d.hepdataSets(hepdataGroups)
	}
	if len(hepdataGroups) > 0 {
		return nil, fault.At(d.file, 0, "`groups` names the variables of a HEPData table, and this file is not one")
	}
	if j := d.jetscape(); j.kind == jetscapeData {
		set, err := j.data(jetscapeGroup)
		return []*dataSet{set}, err
	}
	set, err := d.dataTable(in)
	return []*dataSet{set}, err
}

// collect joins data sets. Sources with one name are one source.
func collect(sets []*dataSet, controls []string) (*Measurements, error) {
	m, rows := &Measurements{errorLabels: map[ColumnUse]bool{}}, 0
	for _, set := range sets {
		rows += len(set.rows)
	}
	for _, name := range controls {
		m.Controls = append(m.Controls, Control{name, slices.Repeat([]float64{math.NaN()}, rows)})
	}
	rowOf, sourceOf := make(map[string]int, rows), map[string]int{}
	for _, set := range sets {
		start, unclear := len(m.Values), set.classify()
		for i, d := range set.rows {
			first, taken := rowOf[d.name]
			if taken && (!d.repeatable || m.Files[first] == set.file && first < start) { // or its file is listed twice
				return nil, fault.At(set.file, d.line, "observable %s is named twice; it is also at %s:%d", quote(d.name), m.Files[first], m.Lines[first]).
					WithFix("Remove or rename one of them. The variables of a HEPData table are renamed with {path: FILE, groups: [NAME]}.")
			}
			rowOf[d.name] = start + i
			for k, value := range d.setting {
				m.Controls[k].Values[start+i] = value
			}
			m.Observables, m.Groups = append(m.Observables, d.name), append(m.Groups, d.group)
			m.Values, m.X, m.Stat = append(m.Values, d.value), append(m.X, d.x), append(m.Stat, set.stat(i))
			m.Files, m.Lines, m.unclear = append(m.Files, set.file), append(m.Lines, d.line), append(m.unclear, unclear)
			if unclear != nil {
				m.Stat[start+i] = math.NaN()
			}
		}
		m.Columns = append(m.Columns, set.columns...)
		for _, e := range set.errors {
			use := ColumnUse{set.file, e.label, cmp.Or(e.use, "total error; its parts are unclear") + e.note}
			m.Columns, m.errorLabels[use] = append(m.Columns, use), true
			if e.role != systematic {
				continue
			}
			k, known := sourceOf[fold(e.source)]
			if !known {
				if k = len(m.Systematics); k == maxSources || (k+1)*rows > maxCells {
					return nil, fault.At(set.file, set.line, "the sources of error are past the limit of %d, or of %d cells", maxSources, maxCells)
				}
				sourceOf[fold(e.source)] = k
				m.Systematics, m.Relative = append(m.Systematics, Source{e.source, make([]float64, rows)}), append(m.Relative, true)
			}
			copy(m.Systematics[k].Errors[start:], e.sizes)
			m.Relative[k] = m.Relative[k] && !e.plain
		}
	}
	m.Columns = lists.Distinct(m.Columns)
	return m, nil
}

// Total returns the errors of observable i added in quadrature.
func (m *Measurements) Total(i int) float64 {
	total := m.Stat[i]
	for _, s := range m.Systematics {
		total = math.Hypot(total, s.Errors[i])
	}
	return total
}

// CheckErrors refuses an observable whose errors are missing, unclear, negative or
// all zero. Reading does not, since a covariance or a Poisson likelihood needs none.
func (m *Measurements) CheckErrors() error {
	for i, name := range m.Observables {
		switch total := m.Total(i); {
		case m.unclear[i] != nil:
			return m.unclear[i]
		case math.IsNaN(m.Stat[i]):
			return m.faultAt(i, "%s has no error", quote(name)).
				WithFix("Give its standard deviation in a column `sigma`, or in `stat` and `sys_<name>`.")
		case m.Stat[i] < 0:
			return m.faultAt(i, "%s has the negative error %v", quote(name), m.Stat[i])
		case total == 0:
			return m.faultAt(i, "the total error of %s is zero", quote(name)).
				WithFix("Give it a positive error, or leave the observable out.")
		case math.IsInf(total, 0):
			return m.faultAt(i, "the total error of %s is infinite", quote(name))
		}
	}
	return nil
}

// faultAt reports a mistake at the file and line of observable i.
func (m *Measurements) faultAt(i int, format string, args ...any) *fault.Input {
	return fault.At(m.Files[i], m.Lines[i], format, args...)
}

// Subset returns the given rows.
func (m *Measurements) Subset(rows []int) *Measurements {
	subset := &Measurements{
		Observables: lists.Pick(m.Observables, rows), Groups: lists.Pick(m.Groups, rows),
		Values: lists.Pick(m.Values, rows), X: lists.Pick(m.X, rows), Stat: lists.Pick(m.Stat, rows),
		Files: lists.Pick(m.Files, rows), Lines: lists.Pick(m.Lines, rows), unclear: lists.Pick(m.unclear, rows),
		Relative: m.Relative, Columns: m.Columns, errorLabels: m.errorLabels,
	}
	for _, s := range m.Systematics {
		subset.Systematics = append(subset.Systematics, Source{s.Name, lists.Pick(s.Errors, rows)})
	}
	for _, c := range m.Controls {
		subset.Controls = append(subset.Controls, Control{c.Name, lists.Pick(c.Values, rows)})
	}
	return subset
}
