package table

import (
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/glob"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Selection narrows the measurements. An observable is kept if it passes every
// key that is given. Names may be patterns, as in [glob.Match].
type Selection struct {
	Groups      []string  `yaml:"groups,omitempty" json:"groups,omitempty" jsonschema:"description=Keep only the groups that fit one of these patterns."`
	Observables []string  `yaml:"observables,omitempty" json:"observables,omitempty" jsonschema:"description=Keep only the observables that fit one of these patterns."`
	Exclude     []string  `yaml:"exclude,omitempty" json:"exclude,omitempty" jsonschema:"description=Leave out the observables and groups that fit one of these patterns."`
	X           []float64 `yaml:"x,omitempty" json:"x,omitempty" jsonschema:"description=Keep only the observables whose x is within these two ends.,minItems=2,maxItems=2"`
}

// Select applies a selection. A pattern that fits nothing is a mistake, reported
// under the setting "data.select".
func (m *Measurements) Select(s Selection) (*Measurements, error) {
	if err := s.check(m); err != nil {
		return nil, err
	}
	var rows []int
	for i, name := range m.Observables {
		if (len(s.Groups) == 0 || matchAny(s.Groups, m.Groups[i])) &&
			(len(s.Observables) == 0 || matchAny(s.Observables, name)) &&
			!matchAny(s.Exclude, name) && !matchAny(s.Exclude, m.Groups[i]) {
			if len(s.X) > 0 && !numeric.Finite(m.X[i]) {
				return nil, m.faultAt(i, "%s has no x to select on", quote(name))
			}
			if len(s.X) == 0 || s.X[0] <= m.X[i] && m.X[i] <= s.X[1] {
				rows = append(rows, i)
			}
		}
	}
	if len(rows) == 0 {
		return nil, fault.Setting("data.select", "none of the %d observables is left", len(m.Observables))
	}
	return m.Subset(rows), nil
}

func (s Selection) check(m *Measurements) error {
	if len(s.X) != 0 && (len(s.X) != 2 || s.X[0] > s.X[1]) {
		return fault.Setting("data.select.x", "give the range as [low, high]")
	}
	groups := lists.Distinct(m.Groups)
	for _, key := range []struct {
		name            string
		patterns, among []string
	}{
		{"groups", s.Groups, groups},
		{"observables", s.Observables, m.Observables},
		{"exclude", s.Exclude, slices.Concat(groups, m.Observables)},
	} {
		for _, pattern := range key.patterns {
			if !slices.ContainsFunc(key.among, func(name string) bool { return glob.Match(pattern, name) }) {
				return fault.Setting("data.select."+key.name, "nothing in the data fits %s", quote(pattern)).
					WithFix("The nearest name is %s.", quote(fault.Nearest(pattern, key.among)))
			}
		}
	}
	return nil
}

func matchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, name) })
}
