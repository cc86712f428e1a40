package calibrate

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

const (
	// lengthPower is the exponent in exp(−(|Δu|/length)^1.9), JETSCAPE's
	// correlation: nearly Gaussian, yet far better conditioned.
	lengthPower = 1.9
	// smallSet is the size up to which a fully correlated set is held as a
	// block. Larger ones join the low-rank part.
	smallSet = 64
)

// addSystematics adds every source to d.parts, as declared.
func (d *Data) addSystematics(m Measurements, model ErrorModel) error {
	declared := model.Systematics
	plain := func(name string) string { return strings.TrimPrefix(strings.ToLower(name), "sys_") }
	sources := lists.Map(m.Systematics, func(s Source) string { return s.Name })
	keys := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		key := "data.systematics." + name
		switch {
		case keys[plain(name)] != "":
			return fault.Setting(key, "the source is also declared as %s", keys[plain(name)])
		case declared[name].Correlation == "none": // a reader may have added it to Sigma already
		case len(sources) == 0:
			return fault.Setting(key, "the data have no systematic errors").WithFix("Name their columns stat and sys_%s.", plain(name))
		case !slices.ContainsFunc(sources, func(s string) bool { return plain(s) == plain(name) }):
			return fault.Setting(key, "the data have no column sys_%s", plain(name)).
				WithFix("The nearest source is %s.", fault.Nearest(name, sources))
		}
		keys[plain(name)] = name
	}
	var undeclared []string
	for _, s := range m.Systematics {
		if keys[plain(s.Name)] == "" && slices.ContainsFunc(s.Errors, func(e float64) bool { return e != 0 }) {
			undeclared = append(undeclared, s.Name)
		}
	}
	if undeclared != nil {
		return d.errUndeclared(undeclared)
	}
	for _, s := range m.Systematics {
		if i := slices.IndexFunc(s.Errors, numeric.NotFinite); i >= 0 {
			return m.at(i, "sys_%s of %s is %g", s.Name, d.observables[i], s.Errors[i])
		}
		if name, found := keys[plain(s.Name)]; found {
			part := errorPart{covariance.Zero(len(s.Errors)), d.fractionsOf(s, model.Proportional == "all" || slices.Contains(m.Percent, s.Name))}
			if err := d.addSource(&part.Matrix, "data.systematics."+name, s, declared[name]); err != nil {
				return err
			}
			d.parts = append(d.parts, part)
		}
	}
	return nil
}

// plainKey matches the names that a workflow can hold without quotes.
var plainKey = regexp.MustCompile(`^\pL\w*$`)

// errUndeclared proposes declarations that can be pasted into the workflow.
func (d *Data) errUndeclared(sources []string) error {
	var lines strings.Builder
	for _, name := range sources {
		proposal := "full"
		if strings.Contains(strings.ToLower(name), "uncor") {
			proposal = "none"
		} else if len(d.Groups()) > 1 {
			proposal = "{correlation: full, across: none}"
		}
		if !plainKey.MatchString(name) {
			name = strconv.Quote(name)
		}
		lines.WriteString("\n      " + name + ": " + proposal)
	}
	return fault.Setting("data.systematics", "the correlation of sys_%s is not declared", strings.Join(sources, ", sys_")).
		WithFix("Add under data:\n    systematics:%s\n  or write none for an uncorrelated source, "+
			"or {length: 0.2} for one that is correlated over a fifth of each group.", lines.String())
}

// addSource adds s_i s_j ρ_ij to dst, within each set of groups that shares the source.
func (d *Data) addSource(dst *covariance.Matrix, key string, s Source, c Correlation) error {
	full := c.Correlation == "full"
	switch {
	case c.Correlation != "" && c.Length != 0:
		return fault.Setting(key, "give either a correlation or a length")
	case c.Correlation == "none" && len(c.Across) > 0 && c.Across[0] != "none":
		return fault.Setting(key+".across", "an uncorrelated source cannot be shared between groups")
	case c.Correlation == "none":
		for i, e := range s.Errors {
			dst.Diagonal[i] += e * e
		}
		return nil
	case !full && !positive(c.Length):
		return fault.Setting(key, "the correlation must be none, full, or a length above 0, such as {length: 0.2}")
	case full && len(c.Across) == 0 && len(d.Groups()) > 1:
		return fault.Setting(key, "there are several groups, so a fully correlated source must say which of them share it").
			WithFix("Write %s: {correlation: full, across: none} for each group by itself, across: all, "+
				"or a list of patterns that each make one set.", s.Name)
	}
	sets, err := d.sharing(key+".across", c.Across)
	if err != nil {
		return err
	}
	for _, members := range sets {
		members = slices.DeleteFunc(members, func(i int) bool { return s.Errors[i] == 0 })
		switch {
		case len(members) == 0:
		case full && len(members) > smallSet:
			shift := make([]float64, len(s.Errors))
			for _, i := range members {
				shift[i] = s.Errors[i]
			}
			dst.LowRank = append(dst.LowRank, shift)
		default:
			if len(members) > covariance.LargestBlock {
				return fault.Setting(key, "%v", covariance.SizeError(len(members)))
			}
			if !full {
				if err := d.needX(key, members); err != nil {
					return err
				}
			}
			dst.Blocks = append(dst.Blocks, covariance.NewBlock(members, func(i, j int) float64 {
				if full || i == j {
					return s.Errors[i] * s.Errors[j]
				}
				return s.Errors[i] * s.Errors[j] * math.Exp(-math.Pow(math.Abs(d.u[i]-d.u[j])/c.Length, lengthPower))
			}))
		}
	}
	return nil
}

// sharing divides the observables into the sets that share a source.
func (d *Data) sharing(key string, across Patterns) ([][]int, error) {
	type set struct{ group, pattern string }
	sets := make([]set, len(d.groups))
	for i, group := range d.groups {
		sets[i].group = group
	}
	for _, pattern := range across.sets() {
		marked, err := d.matching(key, Patterns{pattern})
		if err != nil {
			return nil, err
		}
		for i := range marked {
			if !marked[i] {
				continue
			}
			if other := sets[i].pattern; other != "" {
				return nil, fault.Setting(key, "the group %s matches both %q and %q", d.groups[i], other, pattern).
					WithFix("Each pattern makes one set, and a group can be in only one.")
			}
			sets[i] = set{pattern: pattern}
		}
	}
	_, members := lists.Partition(sets)
	return members, nil
}
