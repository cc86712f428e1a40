package table

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// systematicLabel takes in the spellings of sys_<name>, since a source that is
// mistaken for an extra column would silently shrink the errors.
var systematicLabel = regexp.MustCompile(`(?i)^sys(?:t|tematics?)?(?:[-_ ,.:]+(.*)|(\d+))?$`)

// unnamedSource is the name of a source that is labelled just "sys".
const unnamedSource = "other"

// sourceName strips "sys_" from a label, and reports whether it was there.
func sourceName(label string) (string, bool) {
	parts := systematicLabel.FindStringSubmatch(label)
	if parts == nil {
		return label, false
	}
	return cmp.Or(parts[1], parts[2], unnamedSource), true
}

// errorColumns says where a sheet keeps its errors.
type errorColumns struct {
	stat    int
	sources []string
	columns []int // of the sources
}

func (e *errorColumns) addSource(s *sheet, name string, column int) error {
	for _, other := range e.sources {
		if strings.EqualFold(name, other) {
			return fault.At(s.file, s.line, "two columns give the source of error %s", quote(name))
		}
	}
	if len(e.sources) == maxSources {
		return fault.At(s.file, s.line, "the sources of error are past the limit of %d", maxSources)
	}
	e.sources, e.columns = append(e.sources, name), append(e.columns, column)
	return nil
}

// read fills in the errors of d. An empty cell of a source is 0.
func (e *errorColumns) read(s *sheet, r row, d *datum) (err error) {
	if d.stat, err = s.errorBar(r, e.stat, d.value); err != nil {
		return err
	}
	if e.stat == absent && len(e.sources) > 0 {
		d.stat = 0
	}
	d.shifts = make([]shift, len(e.sources))
	for k, column := range e.columns {
		size, err := s.errorBar(r, column, d.value)
		if err != nil {
			return err
		}
		if math.IsNaN(size) {
			size = 0
		}
		d.shifts[k] = shift{e.sources[k], size}
	}
	return nil
}

// dataTable reads emucal's own layout: observable, value and errors.
func (d document) dataTable() ([]datum, error) {
	required := []string{"observable", "value"}
	s, err := d.open(required)
	if err != nil {
		return nil, err
	}
	columns, err := s.columns(required, "group", "x", "stat", "sigma")
	if err != nil {
		return nil, err
	}
	name, value, group, x, stat, sigma := columns[0], columns[1], columns[2], columns[3], columns[4], columns[5]
	errs, err := s.errorColumns(stat, sigma)
	if err != nil {
		return nil, err
	}
	var data []datum
	err = s.eachFilled(func(r row) error {
		next := datum{name: r.cell(name), group: r.cell(group), file: s.file, line: r.line}
		var errValue, errX error
		next.value, errValue = s.finite(r, value)
		next.x, errX = s.number(r, x)
		err := cmp.Or(errValue, errX, errs.read(s, r, &next))
		if err == nil && next.name == "" {
			return fault.At(s.file, r.line, "this row names no observable")
		}
		data = append(data, next)
		return err
	})
	return data, err
}

func (s *sheet) errorColumns(stat, sigma int) (*errorColumns, error) {
	errs := &errorColumns{stat: stat}
	for j, label := range s.header {
		if name, ok := sourceName(label); ok {
			if err := errs.addSource(s, name, j); err != nil {
				return nil, err
			}
		}
	}
	if stat == absent && sigma != absent {
		if len(errs.sources) > 0 {
			return nil, fault.At(s.file, s.line, "there is `sigma` and %s but no `stat`, so `sigma` may or may not include the systematic errors",
				quote(s.header[errs.columns[0]])).WithFix("Rename `sigma` to `stat` if it is the statistical error alone; otherwise add `stat`.")
		}
		errs.stat = sigma
	}
	return errs, nil
}
