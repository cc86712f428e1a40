package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Measurements are measured values with their errors, which are standard
// deviations. Every slice that is not nil has one entry per observable.
type Measurements struct {
	// System names the set where there are several. It prefixes the default
	// names of the error model's parameters.
	System string
	// Observables names each row's output, as in [Requests]. One may repeat if it is
	// a point of a curve, or if there are controls.
	Observables []string
	Values      []float64
	// Sigma is the uncorrelated error: a table's stat column, or else its sigma.
	Sigma       []float64
	Systematics []Source
	// Percent names the sources that were given as percentages of the values.
	Percent []string
	// Covariance, in the order of Observables, replaces Sigma and Systematics.
	Covariance *mat.Dense
	// Groups and X place each observable on a curve. Both are optional, and an
	// unknown X is NaN.
	Groups []string
	X      []float64
	// Controls gives the setting at which each row was measured.
	Controls []Control
	// Files, Lines and CovarianceFile say where the numbers were read, for messages.
	Files          []string
	Lines          []int
	CovarianceFile string
}

// Source is a systematic error, named without the prefix sys_.
type Source struct {
	Name   string
	Errors []float64
}

func (m Measurements) check() error {
	n := len(m.Observables)
	if n == 0 {
		return fault.Setting("data", "there are no measurements")
	}
	lengths := []int{len(m.Sigma), len(m.Groups), len(m.X), len(m.Files), len(m.Lines)}
	wrong := len(m.Values) != n || slices.ContainsFunc(lengths, func(l int) bool { return l != 0 && l != n }) ||
		slices.ContainsFunc(m.Systematics, func(s Source) bool { return len(s.Errors) != n }) ||
		slices.ContainsFunc(m.Controls, func(c Control) bool { return len(c.Values) != n })
	if m.Covariance != nil {
		r, c := m.Covariance.Dims()
		wrong = wrong || r != n || c != n
	}
	if wrong {
		return fmt.Errorf("calibrate: %d observables need as many values, errors, groups, x and settings", n)
	}
	seen := make(map[string]bool, n)
	for i, name := range m.Observables {
		if _, _, isPoint := curve.Parse(name); seen[name] && !isPoint && m.Controls == nil {
			return m.at(i, "the observable %s is named twice", name)
		}
		if seen[name] = true; !numeric.Finite(m.Values[i]) {
			return m.at(i, "the value of %s is %g", name, m.Values[i])
		}
	}
	return nil
}

// sorted returns a copy in the order of the settings, the observables' and the sources'
// names, and the place in it of each given row. Sums then round the same way however
// the table was arranged, so the draws are the same to the last bit.
func (m Measurements) sorted() (_ Measurements, place []int) {
	m.Controls = slices.SortedFunc(slices.Values(m.Controls), func(a, b Control) int { return cmp.Compare(a.Name, b.Name) })
	order := lists.Indices(len(m.Observables))
	_, setting := m.Requests().Settings()
	slices.SortStableFunc(order, func(a, b int) int { // shorter first, so that y9 precedes y10
		return cmp.Or(cmp.Compare(setting[a], setting[b]), cmp.Compare(len(m.Observables[a]), len(m.Observables[b])),
			cmp.Compare(m.Observables[a], m.Observables[b]), cmp.Compare(m.Values[a], m.Values[b]))
	})
	m.Controls = m.Requests().Subset(order).Controls
	m.Observables, m.Values, m.Sigma = lists.Pick(m.Observables, order), lists.Pick(m.Values, order), lists.Pick(m.Sigma, order)
	m.Groups, m.X, m.Files, m.Lines = lists.Pick(m.Groups, order), lists.Pick(m.X, order), lists.Pick(m.Files, order), lists.Pick(m.Lines, order)
	m.Systematics = slices.SortedFunc(slices.Values(m.Systematics), func(a, b Source) int {
		return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	for i, s := range m.Systematics {
		m.Systematics[i].Errors = lists.Pick(s.Errors, order)
	}
	m.Covariance = linalg.PickColumns(linalg.PickRows(m.Covariance, order), order)
	return m, inverse(order)
}

func inverse(permutation []int) []int {
	back := make([]int, len(permutation))
	for a, i := range permutation {
		back[i] = a
	}
	return back
}

// at reports a mistake in row i.
func (m Measurements) at(i int, format string, args ...any) *fault.Input {
	err := fault.At("", 0, format, args...)
	if len(m.Files) > 0 {
		err.File = m.Files[i]
	}
	if len(m.Lines) > 0 {
		err.Line = m.Lines[i]
	}
	return err
}

// setting returns a control's values, or nil.
func (m Measurements) setting(control string) []float64 {
	if i := slices.IndexFunc(m.Controls, func(c Control) bool { return c.Name == control }); i >= 0 {
		return m.Controls[i].Values
	}
	return nil
}

// requestsAt returns what some rows ask for, and where they were read.
func (m Measurements) requestsAt(rows []int) Measurements {
	return Measurements{
		Observables: lists.Pick(m.Observables, rows), Controls: m.Requests().Subset(rows).Controls,
		Groups: lists.Pick(m.Groups, rows), X: lists.Pick(m.X, rows), Files: lists.Pick(m.Files, rows), Lines: lists.Pick(m.Lines, rows),
	}
}

// Locate gives its file and line to an error, such as one of [emulator.View], that is about one of these rows.
func (m Measurements) Locate(err error) error {
	lookup, ok := errors.AsType[*curve.LookupError](err)
	if !ok || m.Files == nil {
		return err
	}
	row, cause := lookup.Index, lookup.Cause
	if lookup.Output != "" || lookup.File != "" { // the error of a table or a simulator says which of those it is about
		row, cause = slices.Index(m.Observables, lookup.Output), cmp.Or(lookup.Key, lookup.File)+": "+cause
	}
	if row < 0 {
		return err
	}
	return m.at(row, "%s", cause).WithFix("%s", lookup.Fix)
}
