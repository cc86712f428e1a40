package table

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// runTable is a table with a row for each run, and what tells its rows apart.
type runTable struct {
	*Matrix
	blank []bool
	ids   []string // nil if the file has none
	kind  idKind
	// cells holds the text of a design's columns, and of those columns of other
	// tables that the design has too. The keys are in lower case.
	cells map[string][]string
	// parameters names those of them that repeat a parameter.
	parameters []string
}

type idKind int

const (
	// frameIndex is the index of a data frame. It is checked, but not joined on.
	frameIndex idKind = iota
	// runID is a column such as `run`, given on purpose.
	runID
	// designPoint is an id in a JETSCAPE Prediction. It counts a design's rows from
	// 0. A design that has ids of its own may list only some of the points.
	designPoint
)

// matchRuns returns, for each run of the design, its row among the outputs.
func matchRuns(design, outputs *runTable) (rows []int, err error) {
	if outputs.joinsByID(design) {
		rows, err = matchByID(design, outputs)
	} else {
		rows, err = matchByPosition(design, outputs)
	}
	if err != nil {
		return nil, err
	}
	return rows, checkSharedColumns(design, outputs, rows)
}

func (t *runTable) joinsByID(design *runTable) bool {
	return t.kind == designPoint || t.kind == runID && design.kind == runID
}

const joinFix = "Give both files a column `run` to join on, or put their rows in one order and remove that column."

// matchByPosition decides what blank rows mean. If the other rows are one for
// each run, they are skipped. Otherwise each is a failed run, up to the last run.
func matchByPosition(design, outputs *runTable) ([]int, error) {
	runs := len(design.Lines)
	rows := slices.DeleteFunc(lists.Indices(len(outputs.blank)), func(i int) bool { return outputs.blank[i] })
	if length := rows[len(rows)-1] + 1; len(rows) != runs {
		if len(outputs.blank) < runs || length > runs {
			return nil, fault.At(outputs.File, outputs.Lines[min(length-1, runs)], "there are %d runs here, but %d in %s", length, runs, design.File).
				WithFix("Give each run of the design one row, in the same order; write NaN for a run that failed.")
		}
		rows = lists.Indices(runs)
	}
	if outputs.ids == nil {
		return rows, nil
	}
	// A shuffled data frame keeps its index, but so does a sorted one whose
	// outputs were then made in the new order. Only the user knows which this is.
	ids := lists.Pick(outputs.ids, rows)
	if isAscending(design.ids) && !isAscending(ids) || isPermutation(ids, design.ids) {
		return nil, fault.At(outputs.File, 0, "by their ids or index, the rows here are in another order than those of %s", design.File).WithFix(joinFix)
	}
	return rows, nil
}

// isAscending looks only at the ids that are numbers.
func isAscending(ids []string) bool {
	return slices.IsSorted(numeric.KeepFinite(lists.Map(ids, numberOrNaN)))
}

// canonical gives 1, 001, 1.0 and 1e0 one spelling.
func canonical(id string) string {
	if v := numberOrNaN(id); math.Abs(v) < 1<<53 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return id
}

// isPermutation reports whether two lists have the same items in another order.
func isPermutation(a, b []string) bool {
	a, b = lists.Map(a, canonical), lists.Map(b, canonical)
	return !slices.Equal(a, b) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// matchByID leaves absent the runs that have no row among the outputs.
func matchByID(design, outputs *runTable) ([]int, error) {
	ids := design.ids
	if design.kind != runID {
		ids = lists.Generate(len(design.Lines), strconv.Itoa)
	}
	spell := canonical
	if len(lists.Distinct(lists.Map(ids, canonical))) < len(ids) { // as with 1.1 and 1.10
		spell = strings.Clone
	}
	runOf := make(map[string]int, len(ids))
	for run, id := range ids {
		if first, taken := runOf[spell(id)]; taken {
			return nil, fault.At(design.File, design.Lines[run], "run %s is already on line %d", quote(id), design.Lines[first])
		}
		runOf[spell(id)] = run
	}
	rows := slices.Repeat([]int{absent}, len(ids))
	for i, id := range outputs.ids {
		run, known := runOf[spell(id)]
		switch {
		case outputs.blank[i], !known && design.kind == runID && outputs.kind == designPoint:
		case !known:
			return nil, fault.At(outputs.File, outputs.Lines[i], "run %s is not in %s", quote(id), design.File)
		case rows[run] != absent:
			return nil, fault.At(outputs.File, outputs.Lines[i], "run %s is already on line %d", quote(id), outputs.Lines[rows[run]])
		default:
			rows[run] = i
		}
	}
	if slices.Max(rows) == absent {
		return nil, fault.At(outputs.File, 0, "none of these runs is in %s", design.File)
	}
	return rows, nil
}

// checkSharedColumns refuses a pairing of rows that the tables contradict. A
// parameter that the outputs repeat must have the design's values. Any other
// column in both may differ, but not by its order alone.
func checkSharedColumns(design, outputs *runTable, rows []int) error {
	runs := lists.Where(len(rows), func(run int) bool { return rows[run] != absent })
	rows = lists.Pick(rows, runs)
	for _, name := range outputs.parameters {
		want, got := lists.Pick(design.cells[fold(name)], runs), lists.Pick(outputs.cells[fold(name)], rows)
		if k := firstDifference(want, got); k != absent {
			return fault.At(outputs.File, outputs.Lines[rows[k]], "%s is %s here, but %s for the same run at %s:%d, so the rows may be in another order",
				quote(name), got[k], want[k], design.File, design.Lines[runs[k]]).WithFix(joinFix)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(outputs.cells)) {
		if !outputs.joinsByID(design) && isPermutation(lists.Pick(design.cells[name], runs), lists.Pick(outputs.cells[name], rows)) {
			return fault.At(outputs.File, 0, "column %s has the values of %s in another order", quote(name), design.File).WithFix(joinFix)
		}
	}
	return nil
}

// firstDifference finds where two columns differ by more than their rounding.
func firstDifference(a, b []string) int {
	x, y := lists.Map(a, numberOrNaN), lists.Map(b, numberOrNaN)
	xUnit, yUnit := lastDigit(x), lastDigit(y)
	const singlePrecision = 1e-6
	for k := range x {
		if math.Abs(x[k]-y[k]) > max(0.99*xUnit(x[k]), 0.99*yUnit(y[k]), singlePrecision*math.Abs(x[k])) {
			return k
		}
	}
	return absent
}

// lastDigit returns the unit of the last digit to which a value of the column was
// printed, whether with a fixed number of decimals or of significant digits.
func lastDigit(column []float64) func(float64) float64 {
	shape := func(v float64) (digits, exponent int) {
		mantissa, power, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'e', -1, 64), "e")
		exponent, _ = strconv.Atoi(power)
		return max(len(mantissa)-1, 1), exponent
	}
	significant, place := 1, 0
	for _, v := range column {
		digits, exponent := shape(v)
		significant, place = max(significant, digits), min(place, exponent-digits+1)
	}
	return func(v float64) float64 {
		if _, exponent := shape(v); v != 0 {
			return math.Pow10(max(place, exponent-significant+1))
		}
		return math.Pow10(place)
	}
}
