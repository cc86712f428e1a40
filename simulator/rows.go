package simulator

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Coordinate is a sample of a column that was not read, but by which the rows of
// one that was can be seen to line up between runs.
type Coordinate struct {
	// Of is the name of the first row, and Name that of the column.
	Of   string `json:"of"`
	Name string `json:"name"`
	// X is the column in rows 0, 1, 3, 7, 15, …
	X []float64 `json:"x"`
}

func newCoordinate(of, name string, x []float64) Coordinate {
	c := Coordinate{Of: of, Name: name}
	for row := 0; row < len(x) && numeric.Finite(x[row]); row = 2*row + 1 {
		c.X = append(c.X, x[row])
	}
	return c
}

// rows describes a series of outputs in one run.
type rows struct {
	count       int
	coordinates []Coordinate
}

// RowCheck notices outputs that are matched between runs by their numbers, as y0,
// y1, … are, although one number stands for different places in different runs.
type RowCheck struct {
	needed  []string // all observables matter if it is empty
	section string

	mu     sync.Mutex
	names  []string // of the latest run
	series []curve.Series
	used   []bool
	first  map[string]rows
}

// RowCheck returns the check for the simulator under the given key of the workflow. It
// is nil, and passes everything, if the workflow or the simulator itself names each row.
func (c Config) RowCheck(section string, needed []string) *RowCheck {
	unlabelled := func(s Source) bool { return s.Label == "" && s.Patterns == nil }
	if c.ByIndex || c.Formula != nil || c.Builtin != "" || len(c.Outputs) > 0 && !slices.ContainsFunc(c.Outputs, unlabelled) {
		return nil
	}
	return &RowCheck{needed: needed, section: section, first: map[string]rows{}}
}

// Add compares a good run with the earlier ones. It is safe for concurrent use.
func (c *RowCheck) Add(o Output) error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Equal(c.names, o.Names) {
		needed := lists.Places(c.needed)
		c.names, c.series = o.Names, curve.FindSeries(o.Names)
		c.used = lists.Map(c.series, func(s curve.Series) bool {
			return slices.ContainsFunc(s.Places, func(i int) bool { _, ok := needed[o.Names[i]]; return ok })
		})
	}
	for k, s := range c.series {
		if !c.used[k] && len(c.needed) > 0 {
			continue
		}
		name := o.Names[s.Places[0]]
		these := rows{len(s.Places), c.coordinates(o, k)}
		if first, seen := c.first[name]; !seen {
			c.first[name] = these
		} else if err := c.compare(name, first, these); err != nil {
			return err
		}
	}
	return nil
}

// coordinates returns what may be that of series k: a column of its file, or else the
// series of its length that are named like one and are not measured.
func (c *RowCheck) coordinates(o Output, k int) (found []Coordinate) {
	own := c.series[k].Places
	if i := slices.IndexFunc(o.Coordinates, func(x Coordinate) bool { return x.Of == o.Names[own[0]] }); i >= 0 {
		return o.Coordinates[i : i+1]
	}
	const fewest = 5 // values, since fewer are often in order by chance
	for j, s := range c.series {
		if j != k && !c.used[j] && len(s.Places) == len(own) && len(own) >= fewest && curve.NamesCoordinate(s.Name) {
			if x := lists.Pick(o.Values, s.Places); curve.Monotonic(x) {
				found = append(found, newCoordinate("", s.Name, x))
			}
		}
	}
	return found
}

// sameRow is the share of a step by which a row's coordinate may differ between runs.
const sameRow = 0.01

// compare passes rows that agree in a coordinate, or have none and agree in number.
func (c *RowCheck) compare(name string, a, b rows) error {
	x, difference := "COORDINATE", ""
	if a.count != b.count {
		difference = fmt.Sprintf("one run has %d of them and another %d", a.count, b.count)
	}
	for _, first := range slices.Backward(a.coordinates) {
		if i := slices.IndexFunc(b.coordinates, func(other Coordinate) bool { return other.Name == first.Name }); i >= 0 {
			if x, difference = first.Name, first.difference(b.coordinates[i]); difference == "" {
				return nil
			}
		}
	}
	if difference == "" {
		return nil
	}
	return fault.Setting(c.section, "%s and the outputs after it are matched by their numbers, but do not line up: %s", name, difference).
		WithFix("Add `x: %s` to `%s.outputs` (for a plugin, Dakota or UM-Bridge, to `%[2]s`), and give the data a `group` and an `x`.\n"+
			"  If each number does mean the same in all runs, add `by_index: true` to `%[2]s`.", x, c.section)
}

// difference describes the first row in which two runs disagree, or is empty.
func (c Coordinate) difference(other Coordinate) string {
	for k := 0; k < min(len(c.X), len(other.X)) && len(c.X) > 1; k++ {
		from := max(k-1, 0)
		step := math.Abs(c.X[from+1]-c.X[from]) / float64(int(1)<<from)
		if math.Abs(c.X[k]-other.X[k]) > sameRow*step {
			return fmt.Sprintf("in row %d, %s is %g in one run and %g in another", 1<<k, c.Name, c.X[k], other.X[k])
		}
	}
	return ""
}
