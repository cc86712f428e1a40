package table

import (
	"math"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// Measurements are measured values with their errors, which are all standard
// deviations. Every slice has one entry for each observable.
type Measurements struct {
	Observables []string
	Groups      []string // "" where the file gives none
	Values      []float64
	X           []float64 // NaN where the file gives none
	// Stat is the error that no other observable shares: `stat`, or else
	// `sigma`. It is NaN where the file gives no error at all.
	Stat        []float64
	Systematics []Source
	Files       []string
	Lines       []int
	// Relative tells, for each of Systematics, whether it was written in percent.
	Relative []bool
	// Columns lists the files' columns and error labels.
	Columns []ColumnUse
}

// Source is one cause of systematic error. An error is 0 for an observable that
// the source does not touch, and negative for one that it moves the other way.
type Source struct {
	Name   string // without "sys_", in the letter case of the file
	Errors []float64
}

// datum is one row of measurements, whatever the format.
type datum struct {
	name, group    string
	value, x, stat float64
	shifts         []shift
	file           string
	line           int
}

// shift is the error that one source puts on one datum.
type shift struct {
	source string
	size   float64
}

// maxSources is several times the longest published breakdown of errors.
const maxSources = 5000

// ReadMeasurements reads files of measurements, one after the other.
func ReadMeasurements(paths ...string) (*Measurements, error) {
	files := make([]DataFile, len(paths))
	for i, path := range paths {
		files[i].Path = path
	}
	return ReadDataFiles(files)
}

// ReadDataFiles is [ReadMeasurements] for files whose groups are renamed.
func ReadDataFiles(files []DataFile) (*Measurements, error) {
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
	var data []datum
	for i, d := range documents {
		rows, err := d.measurements(files[i].Groups, groups[d.file])
		if err != nil {
			return nil, err
		}
		data = append(data, rows...)
	}
	return collect(data)
}

func (d document) measurements(hepdataGroups []string, jetscapeGroup string) ([]datum, error) {
	if d.isHEPData() {
		return d.hepdataMeasurements(hepdataGroups)
	}
	if len(hepdataGroups) > 0 {
		return nil, fault.At(d.file, 0, "`groups` names the variables of a HEPData table, and this file is not one")
	}
	if j := d.jetscape(); j.kind == jetscapeData {
		return j.data(jetscapeGroup)
	}
	return d.dataTable()
}

// collect turns rows into columns. Sources with one name are one source.
func collect(data []datum) (*Measurements, error) {
	m := &Measurements{}
	rowOf, sourceOf := make(map[string]int, len(data)), map[string]int{}
	for i, d := range data {
		if first, taken := rowOf[d.name]; taken {
			return nil, fault.At(d.file, d.line, "observable %s is named twice; it is also at %s:%d",
				quote(d.name), data[first].file, data[first].line).
				WithFix("Remove or rename one of them. The variables of a HEPData table are renamed with {path: FILE, groups: [NAME]}.")
		}
		rowOf[d.name] = i
		m.Observables, m.Groups = append(m.Observables, d.name), append(m.Groups, d.group)
		m.Values, m.X, m.Stat = append(m.Values, d.value), append(m.X, d.x), append(m.Stat, d.stat)
		m.Files, m.Lines = append(m.Files, d.file), append(m.Lines, d.line)
		for _, s := range d.shifts {
			k, known := sourceOf[fold(s.source)]
			if !known {
				if k = len(m.Systematics); k == maxSources || (k+1)*len(data) > MaxCells {
					return nil, fault.At(d.file, d.line, "the sources of error are past the limit of %d, or of %d cells", maxSources, MaxCells)
				}
				sourceOf[fold(s.source)] = k
				m.Systematics = append(m.Systematics, Source{s.source, make([]float64, len(data))})
				m.Relative = append(m.Relative, false)
			}
			m.Systematics[k].Errors[i] = s.size
		}
	}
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

// CheckErrors refuses an observable whose errors are missing, negative or all
// zero. Reading does not, since a covariance or a Poisson likelihood needs none.
func (m *Measurements) CheckErrors() error {
	for i, name := range m.Observables {
		switch total := m.Total(i); {
		case math.IsNaN(m.Stat[i]):
			return m.Fault(i, "%s has no error", quote(name)).
				WithFix("Give its standard deviation in a column `sigma`, or in `stat` and `sys_<name>`.")
		case m.Stat[i] < 0:
			return m.Fault(i, "%s has the negative error %v", quote(name), m.Stat[i])
		case total == 0:
			return m.Fault(i, "the total error of %s is zero", quote(name)).
				WithFix("Give it a positive error, or leave the observable out.")
		case math.IsInf(total, 0):
			return m.Fault(i, "the total error of %s is infinite", quote(name))
		}
	}
	return nil
}

// Fault reports a mistake at the file and line of observable i.
func (m *Measurements) Fault(i int, format string, args ...any) *fault.Input {
	return fault.At(m.Files[i], m.Lines[i], format, args...)
}

// Subset returns the given rows.
func (m *Measurements) Subset(rows []int) *Measurements {
	subset := &Measurements{
		Observables: lists.Pick(m.Observables, rows), Groups: lists.Pick(m.Groups, rows),
		Values: lists.Pick(m.Values, rows), X: lists.Pick(m.X, rows), Stat: lists.Pick(m.Stat, rows),
		Files: lists.Pick(m.Files, rows), Lines: lists.Pick(m.Lines, rows), Relative: m.Relative, Columns: m.Columns,
	}
	for _, s := range m.Systematics {
		subset.Systematics = append(subset.Systematics, Source{s.Name, lists.Pick(s.Errors, rows)})
	}
	return subset
}

// GroupNames lists the groups in the order in which they first appear.
func (m *Measurements) GroupNames() []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(m.Groups), func(group string) bool {
		again := seen[group]
		seen[group] = true
		return again
	})
}

// ColumnUse says how a column of a file, or the label of a HEPData error, was understood.
type ColumnUse struct{ File, Column, Use string }
