// Package curve handles outputs that are functions of a coordinate x: the names
// of their points, their grids, and interpolation with an estimate of its error.
package curve

import (
	"strconv"
	"strings"
)

// Name returns the name of the point of a curve at x, such as time[1.5].
func Name(group string, x float64) string {
	if x == 0 {
		x = 0 // not −0
	}
	return group + "[" + strconv.FormatFloat(x, 'g', -1, 64) + "]"
}

// Parse is the inverse of [Name], for any decimal spelling of x. It returns false
// for other names, among them that of a bin, such as pt[1-2].
func Parse(name string) (group string, x float64, ok bool) {
	open := strings.LastIndexByte(name, '[')
	if open <= 0 || !strings.HasSuffix(name, "]") {
		return "", 0, false
	}
	text := strings.TrimSpace(name[open+1 : len(name)-1])
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789.eE+-") != "" {
		return "", 0, false
	}
	return name[:open], x, true
}

// Points are those of one curve among a list of names, in the order of the list.
type Points struct {
	Group string
	X     []float64
	// Places holds each point's index in the list.
	Places []int
}

// Find returns the curves among names, in order of their first points.
func Find(names []string) []Points {
	var curves []Points
	index := map[string]int{}
	for i, name := range names {
		group, x, ok := Parse(name)
		if !ok {
			continue
		}
		k, seen := index[group]
		if !seen {
			k, index[group] = len(curves), len(curves)
			curves = append(curves, Points{Group: group})
		}
		curves[k].X, curves[k].Places = append(curves[k].X, x), append(curves[k].Places, i)
	}
	return curves
}
