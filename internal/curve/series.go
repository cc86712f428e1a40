package curve

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Series is a run of outputs that are known only by their numbers, such as y0,
// y1, … or the items v_0, v_1, … of a list.
type Series struct {
	// Name is what their names share: y, v, or rows.t for rows_0.t, rows_1.t, …
	Name string
	// Places holds the index of each in the list of names, in the order of their numbers.
	Places []int
}

var numberInName = regexp.MustCompile(`\d+(_|\.\D|$)`)

// FindSeries returns the series of two or more names, numbered from 0 or 1 without a gap.
func FindSeries(names []string) []Series {
	type around struct{ before, after string }
	var order []around
	numbered := map[around]map[int]int{}
	for i, name := range names {
		if strings.Contains(name, "[") {
			continue // a point or a bin, whose name says where it is
		}
		for _, at := range numberInName.FindAllStringSubmatchIndex(name, -1) {
			key := around{name[:at[0]], name[at[2]:]}
			if numbered[key] == nil {
				order, numbered[key] = append(order, key), map[int]int{}
			}
			number, _ := strconv.Atoi(name[at[0]:at[2]]) // one too large leaves a gap
			numbered[key][number] = i
		}
	}
	var all []Series
	for _, key := range order {
		s, first := Series{Name: strings.Trim(strings.TrimSuffix(key.before, "_")+key.after, "._")}, 1
		if _, ok := numbered[key][0]; ok {
			first = 0
		}
		for place, ok := numbered[key][first]; ok; place, ok = numbered[key][first+len(s.Places)] {
			s.Places = append(s.Places, place)
		}
		if len(s.Places) > 1 && len(s.Places) == len(numbered[key]) {
			all = append(all, s)
		}
	}
	return all
}

var coordinateName = regexp.MustCompile(`(?i)(^|\.)(ts?|times?|xs?|[rzk]|radius|depth|height|distance|position|grid|freq(uency)?|omega|wavelength|energy|angle)($|[_ (\[/])`)

// NamesCoordinate reports whether a heading is one that coordinates often have.
func NamesCoordinate(heading string) bool { return coordinateName.MatchString(heading) }

// Monotonic reports whether x only rises or only falls, as a coordinate does.
func Monotonic(x []float64) bool {
	if len(x) < 2 || !(x[0] < x[len(x)-1] || x[0] > x[len(x)-1]) {
		return false
	}
	reversed := slices.Clone(x)
	slices.Reverse(reversed)
	return slices.IsSorted(x) || slices.IsSorted(reversed)
}
