package table

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/emucal/emucal/internal/fault"
)

// hepdataTable is the YAML, or JSON, form of a table. The decoder used for it
// bounds nesting and the expansion of aliases, which these files do use.
type hepdataTable struct {
	Independent []struct {
		Values []struct{ Value, Low, High string }
	} `yaml:"independent_variables"`
	Dependent []struct {
		Header     struct{ Name string }
		Qualifiers []struct{ Value string }
		Values     []struct {
			Value  yaml.Node // for its line
			Errors []yamlError
		}
	} `yaml:"dependent_variables"`
}

type yamlError struct {
	Label, Symerror string
	Asymerror       struct{ Plus, Minus string }
}

func (d document) yamlVariables() ([]variable, error) {
	var t hepdataTable
	if err := yaml.Unmarshal([]byte(d.text), &t); err != nil {
		return nil, fault.At(d.file, 0, "cannot be read as a HEPData table: %.300v", err)
	}
	variables := make([]variable, len(t.Dependent))
	cells := 0
	for k, dependent := range t.Dependent {
		v := &variables[k]
		v.name = cmp.Or(dependent.Header.Name, "y")
		for _, q := range dependent.Qualifiers {
			v.qualifiers = append(v.qualifiers, q.Value)
		}
		if cells += len(dependent.Values) * len(t.Independent); cells > MaxRows {
			return nil, fault.At(d.file, 0, "the table is past the limit of %d bins", MaxRows)
		}
		for i, entry := range dependent.Values {
			value := cmp.Or(entry.Value.Alias, &entry.Value)
			if value.Kind != yaml.ScalarNode {
				return nil, fault.At(d.file, value.Line, "entry %d of %s has no `value` that is a number", i+1, quote(v.name))
			}
			b := bin{value: strings.TrimSpace(value.Value), errors: signedErrors(entry.Errors), line: entry.Value.Line}
			for _, independent := range t.Independent {
				if len(independent.Values) != len(dependent.Values) {
					return nil, fault.At(d.file, b.line, "%s has %d values, but an independent variable has %d", quote(v.name), len(dependent.Values), len(independent.Values))
				}
				a := independent.Values[i]
				b.axes = append(b.axes, axis{a.Value, a.Low, a.High})
			}
			v.bins = append(v.bins, b)
		}
	}
	return variables, nil
}

// signedErrors numbers labels that repeat within a bin, as HEPData's CSV does.
func signedErrors(entries []yamlError) []signedError {
	total, seen := map[string]int{}, map[string]int{}
	for _, e := range entries {
		total[cmp.Or(e.Label, unlabelled)]++
	}
	errors := make([]signedError, len(entries))
	for i, e := range entries {
		label := cmp.Or(e.Label, unlabelled)
		if seen[label]++; total[label] > 1 {
			label = fmt.Sprintf("%s_%d", label, seen[label])
		}
		errors[i] = signedError{label, e.Asymerror.Plus, e.Asymerror.Minus}
		if e.Symerror != "" {
			errors[i] = signedError{label: label, plus: e.Symerror} // one side stands for both
		}
	}
	return errors
}
