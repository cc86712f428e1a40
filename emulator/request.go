package emulator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/lists"
)

// Requests ask a model for outputs at settings of its controls. Each measurement
// is such a row, and so is each prediction. Rows may repeat.
type Requests struct {
	// Outputs names an observable in each row, or a point of a curve such as
	// time[1.5], which need not lie on the curve's grid.
	Outputs  []string
	Controls []Control
}

// Control is an input that the experimenter sets, with its value in each row.
type Control struct {
	Name   string
	Values []float64
}

// Subset returns some of the rows.
func (r Requests) Subset(rows []int) Requests {
	some := Requests{Outputs: lists.Pick(r.Outputs, rows)}
	for _, c := range r.Controls {
		some.Controls = append(some.Controls, Control{c.Name, lists.Pick(c.Values, rows)})
	}
	return some
}

// Settings returns the distinct settings of the controls in increasing order, and
// the place of each row's among them. Without controls there is one, which is empty.
func (r Requests) Settings() (settings [][]float64, of []int) {
	all := lists.Generate(len(r.Outputs), func(i int) []float64 {
		return lists.Map(r.Controls, func(c Control) float64 { return c.Values[i] })
	})
	settings = slices.CompactFunc(slices.SortedFunc(slices.Values(all), slices.Compare), slices.Equal)
	return settings, lists.Map(all, func(setting []float64) int {
		place, _ := slices.BinarySearchFunc(settings, setting, slices.Compare)
		return place
	})
}

// Setting describes the controls of row i, as in "R=0.1 T=300".
func (r Requests) Setting(i int) string {
	return strings.Join(lists.Map(r.Controls, func(c Control) string {
		return c.Name + "=" + strconv.FormatFloat(c.Values[i], 'g', -1, 64)
	}), " ")
}

// Names returns a distinct name for each row: its output, any setting, and for a
// row that repeats an earlier one its count, as in "time[5] at R=0.1 #2".
func (r Requests) Names() []string {
	names, seen := slices.Clone(r.Outputs), make(map[string]int, len(r.Outputs))
	for i, name := range names {
		if len(r.Controls) > 0 {
			name += " at " + r.Setting(i)
		}
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, seen[name])
		}
		names[i] = name
	}
	return names
}

// DistinctOutputs lists each output once, in order of first appearance.
func (r Requests) DistinctOutputs() []string {
	return lists.Distinct(r.Outputs)
}
