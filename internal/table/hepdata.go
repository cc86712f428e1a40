package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// maxHEPDataBytes is above the 10 MB that HEPData accepts for one table.
const maxHEPDataBytes = 16 << 20

// variable is one dependent variable of a HEPData table, from YAML or CSV.
type variable struct {
	name       string
	qualifiers []string // their values
	bins       []bin
}

// unnamedVariable is the name of a variable that has none.
const unnamedVariable = "y"

type bin struct {
	axes   []axis // one for each independent variable
	value  string
	errors []signedError
	line   int
}

// axis is a bin's place along an independent variable. Any part may be "".
type axis struct{ value, low, high string }

// signedError holds the shifts of a value when a source moves up and down.
type signedError struct{ label, plus, minus string }

var (
	hepdataYAML = regexp.MustCompile(`(?m)^[ {]*(in)?dependent_variables *:|"(in)?dependent_variables"\s*:`)
	hepdataCSV  = regexp.MustCompile(`(?m)^"?#: `)
)

func (d document) isHEPData() bool {
	return !d.isBinary() && (hepdataCSV.MatchString(d.top()) || hepdataYAML.MatchString(d.top()))
}

// top is the part of a document that tells its format.
func (d document) top() string { return d.text[:min(len(d.text), 4096)] }

func (d document) hepdataVariables() ([]variable, error) {
	if len(d.text) > maxHEPDataBytes {
		return nil, fault.At(d.file, 0, "a HEPData table may have up to %d MiB", maxHEPDataBytes>>20)
	}
	if hepdataCSV.MatchString(d.top()) {
		return d.csvVariables()
	}
	return d.yamlVariables()
}

// hepdataSets makes each variable a group, and leaves out missing bins.
func (d document) hepdataSets(groups []string) ([]*dataSet, error) {
	variables, err := d.hepdataVariables()
	if err != nil {
		return nil, err
	}
	if len(groups) == 0 {
		groups = variableNames(variables)
	} else if len(groups) != len(variables) {
		return nil, fault.At(d.file, 0, "`groups` has %d names for the %d variables %s", len(groups), len(variables), listNames(variableNames(variables)))
	}
	var (
		sets    []*dataSet
		numbers numberReader
	)
	for k, v := range variables {
		set, err := v.dataSet(d.file, groups[k], &numbers)
		if err != nil {
			return nil, err
		}
		if len(set.rows) > 0 {
			sets = append(sets, set)
		}
	}
	if len(sets) == 0 {
		return nil, fault.At(d.file, 0, "the table has no values")
	}
	return sets, numbers.check(d.file)
}

// unlabelled is the label that HEPData's CSV gives an error without one.
const unlabelled = "error"

func (v variable) dataSet(file, group string, numbers *numberReader) (*dataSet, error) {
	set := &dataSet{file: file, published: true, columns: []ColumnUse{{file, v.name, "measured values"}}}
	byLabel := map[string]*errorColumn{}
	for i, b := range v.bins {
		next := datum{group: group, name: group, x: math.NaN(), line: b.line}
		var ok bool
		if next.value, ok = numbers.read(b.value, b.line); !ok || math.IsInf(next.value, 0) {
			return nil, notANumber(file, b.line, v.name, b.value)
		} else if math.IsNaN(next.value) {
			continue
		}
		next.place(b.axes, i, len(v.bins))
		set.rows, set.line = append(set.rows, next), cmp.Or(set.line, b.line)
		labels := lists.Map(b.errors, func(e signedError) string { return cmp.Or(strings.TrimSpace(e.label), unlabelled) })
		for k, label := range numberRepeats(labels) {
			var err error
			if byLabel[label] == nil {
				source, _ := sourceName(label)
				if byLabel[label], err = set.addError(label, identifier(source)); err != nil {
					return nil, err
				}
			}
			if err = set.readError(byLabel[label], b.errors[k].plus, b.errors[k].minus, numbers); err != nil {
				return nil, err
			}
		}
	}
	return set, nil
}

// variableNames tells variables of one name apart by the qualifiers in which
// they differ, or failing that by their position.
func variableNames(variables []variable) []string {
	withName := map[string][]int{}
	for k, v := range variables {
		withName[v.name] = append(withName[v.name], k)
	}
	names := make([]string, len(variables))
	for name, members := range withName {
		first, differs := variables[members[0]].qualifiers, map[int]bool{}
		for _, k := range members {
			for q, value := range variables[k].qualifiers {
				differs[q] = differs[q] || q >= len(first) || first[q] != value
			}
		}
		for _, k := range members {
			parts := []string{name}
			for q, value := range variables[k].qualifiers {
				if differs[q] {
					parts = append(parts, value)
				}
			}
			names[k] = identifier(strings.Join(parts, " "))
		}
	}
	index := indexNames(names)
	for k, name := range names {
		if index.find(name) == repeated {
			names[k] = fmt.Sprintf("%s_%d", name, k+1)
		}
	}
	return names
}

// identifier replaces blanks, which would split a line of a simulator's outputs.
func identifier(text string) string { return strings.Join(strings.Fields(text), "_") }

// place names a datum after its bin. Its x is from the first axis that has numbers.
func (d *datum) place(axes []axis, i, bins int) {
	var labels []string
	for _, a := range axes {
		label, x := a.describe()
		if labels = append(labels, label); math.IsNaN(d.x) {
			d.x = x
		}
	}
	if len(labels) > 0 {
		d.name = binName(d.group, strings.Join(labels, "|"))
	} else if bins > 1 {
		d.name = binName(d.group, fmt.Sprint(i))
	}
}

// describe returns a bin's label and its x: the value if there is one, or else
// the middle, or the one edge of a bin that is open.
func (a axis) describe() (string, float64) {
	number := func(text string) float64 { return numberOrNaN(strings.Replace(fold(text), ".inf", "inf", 1)) }
	x, low, high := number(a.value), number(a.low), number(a.high)
	switch {
	case math.IsNaN(x) && (math.IsNaN(low) || math.IsNaN(high)):
		return identifier(a.value), x
	case math.IsNaN(low) || math.IsNaN(high):
		return binLabel(x, x), x
	}
	for _, candidate := range []float64{x, (low + high) / 2, low, high} {
		if x = candidate; numeric.Finite(x) {
			break
		}
	}
	return fold(strings.Replace(binLabel(low, high), "+Inf", "inf", 1)), x
}

// hepdataBlock reads a covariance in long form: two independent variables give
// the bins of each element. A bin is the observable whose name ends in it.
func (d document) hepdataBlock(observables []string) (block, error) {
	variables, err := d.hepdataVariables()
	if err != nil {
		return block{}, err
	}
	if len(variables) != 1 || slices.ContainsFunc(variables[0].bins, func(b bin) bool { return len(b.axes) != 2 }) {
		return block{}, fault.At(d.file, 0, "a covariance has two independent variables and one dependent one")
	}
	n := len(observables)
	labels := make([]string, n)
	for i, name := range observables {
		labels[i] = strings.TrimSuffix(name[strings.LastIndex(name, "[")+1:], "]")
	}
	b := block{&Matrix{File: d.file, Names: observables, Values: unknownMatrix(n, n), Lines: make([]int, n)}, observables, variables[0].name}
	index := indexNames(labels)
	for _, element := range variables[0].bins {
		first, _ := element.axes[0].describe()
		second, _ := element.axes[1].describe()
		i, j := index.find(first), index.find(second)
		value, ok := parseNumber(element.value)
		switch {
		case i == repeated || j == repeated:
			return block{}, fault.At(d.file, element.line, "several groups have this bin, so it is unclear whose covariance this is")
		case i == absent || j == absent:
		case !ok || !numeric.Finite(value):
			return block{}, notANumber(d.file, element.line, variables[0].name, element.value)
		case !math.IsNaN(b.Values.At(i, j)):
			return block{}, fault.At(d.file, element.line, "this element is given twice")
		default:
			b.Values.Set(i, j, value)
			b.Lines[i] = element.line
		}
	}
	return b, nil
}
