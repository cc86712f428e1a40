package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// dataSet is a list of measurements whose errors have the same labels: a table,
// or one variable of a HEPData table.
type dataSet struct {
	file   string
	line   int // of the labels
	rows   []datum
	errors []*errorColumn
	// columns describes those that hold no error.
	columns []ColumnUse
	// published marks HEPData's and JETSCAPE's tables, whose labels follow the
	// habits of papers and not emucal's rules.
	published bool
}

type datum struct {
	name, group string
	value, x    float64
	line        int
	// setting has a value for each control, or none. A repeatable row may have the name of another.
	setting    []float64
	repeatable bool
}

// errorColumn is one labelled error of a data set.
type errorColumn struct {
	meaning
	label  string
	source string // its name, should it be a systematic error
	// sides are the shifts of each value when the source moves up and down. A side
	// that is not given is NaN.
	sides [][2]float64
	// plain is set by any number other than 0 that is not a percentage.
	plain bool

	sizes []float64
	role  role
	use   string
	note  string // follows use
}

type role int

const (
	undecided   role = iota
	independent      // added in quadrature to Measurements.Stat
	systematic
)

// maxSources is several times the longest published breakdown of errors.
const maxSources = 5000

func (s *dataSet) addError(label, source string) (*errorColumn, error) {
	if len(s.errors) == maxSources {
		return nil, fault.At(s.file, s.line, "the sources of error are past the limit of %d", maxSources)
	}
	e := &errorColumn{meaning: parseLabel(label), label: label, source: source}
	s.errors = append(s.errors, e)
	return e, nil
}

// readError sets an error of the latest row. A symmetric one has no minus.
func (s *dataSet) readError(e *errorColumn, plus, minus string, numbers *numberReader) error {
	d := s.rows[len(s.rows)-1]
	if len(s.rows)*len(s.errors) > maxCells {
		return fault.At(s.file, d.line, "the errors are past the limit of %d cells", maxCells)
	}
	value := d.value // a shift by 4% has the sign of the value
	if e.hasStatistical() || e.is() {
		value = math.Abs(value)
	}
	e.pad(len(s.rows))
	for side, cell := range []string{plus, minus} {
		shift, ok := numbers.readError(cell, d.line, value)
		if !ok {
			return notANumber(s.file, d.line, e.label, cell)
		}
		e.sides[len(s.rows)-1][side] = shift
		e.plain = e.plain || math.Abs(shift) > 0 && !strings.HasSuffix(cell, "%")
	}
	return nil
}

func (e *errorColumn) pad(rows int) {
	for len(e.sides) < rows {
		e.sides = append(e.sides, [2]float64{math.NaN(), math.NaN()})
	}
}

// symmetrise sets each size to the mean size of the two shifts, or to the whole
// of the one that a one-sided error has. The value itself is not moved.
//
// A size is negative if raising the source lowers the value. Many tables write
// the lower side without its sign, so the sides are compared only in a column
// that shows somewhere that it has signs: by a negative plus without a negative minus.
func (e *errorColumn) symmetrise() {
	signed := slices.ContainsFunc(e.sides, func(s [2]float64) bool { return s[0] < 0 && !(s[1] < 0) })
	e.sizes = make([]float64, len(e.sides))
	for i, sides := range e.sides {
		plus, minus := orZero(sides[0]), orZero(sides[1])
		size, direction := math.Abs(plus)+math.Abs(minus), plus
		if plus != 0 && minus != 0 {
			size /= 2
		}
		if math.Abs(math.Abs(sides[0])-math.Abs(sides[1])) > 0 {
			e.note = "; made symmetric"
		}
		if signed {
			direction = plus - minus
		}
		e.sizes[i] = math.Copysign(size, cmp.Or(direction, 1))
	}
}

func orZero(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}

// classify gives each error its role. It fails if the labels and the numbers
// contradict each other, or leave open which errors a total holds.
func (s *dataSet) classify() error {
	hasStatistical := slices.ContainsFunc(s.errors, func(e *errorColumn) bool { return e.hasStatistical() })
	for _, e := range s.errors {
		e.pad(len(s.rows))
		e.symmetrise()
		switch {
		case e.total:
		case e.hasStatistical():
			e.role, e.use = independent, "statistical error"
		case e.is() && !s.published:
			e.total = true // sigma
		case e.is() && !hasStatistical:
			e.role, e.use = independent, "error that no other bin shares"
		default:
			e.makeSystematic()
		}
	}
	for _, e := range s.errors {
		if e.plain && otherUnit.MatchString(e.label) {
			return fault.At(s.file, s.line, "by its label, %s may not be a standard deviation in the units of the values", quote(e.label)).
				WithFix("Write each percentage with its sign, as in 4%%, or give standard deviations under a plain label.")
		}
	}
	if err := s.resolveTotals(); err != nil {
		return err
	}
	taken := map[string]string{}
	for _, e := range s.errors {
		if other, twice := taken[fold(e.source)]; e.role == systematic && twice {
			return fault.At(s.file, s.line, "%s and %s are both the source of error %s", quote(other), quote(e.label), quote(e.source))
		} else if e.role == systematic {
			taken[fold(e.source)] = e.label
		}
	}
	return nil
}

func (e *errorColumn) makeSystematic() {
	e.role, e.use = systematic, fmt.Sprintf("systematic error %s", e.source)
}

// stat adds the independent errors of a row in quadrature. It is NaN if the row
// has no error, or if emucal's own table leaves their cells empty. There a
// negative error is passed on, for [Measurements.CheckErrors] to refuse.
func (s *dataSet) stat(i int) float64 {
	strict := !s.published && slices.ContainsFunc(s.errors, func(e *errorColumn) bool { return e.role == independent })
	stat := math.NaN()
	for _, e := range s.errors {
		plus, minus := e.sides[i][0], e.sides[i][1]
		switch {
		case math.IsNaN(plus) && math.IsNaN(minus):
		case e.role == independent && strict && plus < 0:
			return plus
		case e.role == independent:
			stat = math.Hypot(orZero(stat), e.sizes[i])
		case !strict:
			stat = orZero(stat)
		}
	}
	return stat
}
