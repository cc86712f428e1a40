package calibrate

import (
	"cmp"
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/process"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/glob"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// discrepancyProcess is the rows that share one Gaussian process.
type discrepancyProcess struct {
	key  processKey
	rows []int
	// span is that of x in the data. The points, one for each row, are x over it and then the controls over theirs.
	span   float64
	points [][]float64
	// grid is nil where the covariance is held whole.
	grid *process.Grid
}

// processKey is a pattern of groups, or else one group. Under controls, the output
// sets apart those of its rows that have no x, since they are unlike quantities.
type processKey struct{ pattern, group, output string }

// processLayout assigns any row, measured or not, to a process and a point.
type processLayout struct {
	groups, across Patterns
	controls       design.Space // their spans in the data
}

// logSpan is the ratio of a control's extreme settings from which it is taken in its logarithm.
const logSpan = 30

func (d *Data) newLayout(key string, s Discrepancy) (l processLayout, err error) {
	if l.groups, l.across = s.Groups, s.Across; s.GP != nil && s.GP.Across != nil {
		if l.across = s.GP.Across; s.Across != nil {
			return l, fault.Setting(key+".across", "across is also given under gp").WithFix("Keep one of the two.")
		}
	}
	if s.GP == nil && s.Across != nil {
		return l, fault.Setting(key+".across", "only a gp can be shared between groups").WithFix("Add gp: {}.")
	}
	if _, err = d.matching(key+".groups", l.groups); err != nil {
		return l, err
	}
	if _, err = d.sharing(key+".across", l.across); err != nil {
		return l, err
	}
	l.across = l.across.sets()
	for _, c := range d.requests.Controls {
		low, high := slices.Min(c.Values), slices.Max(c.Values)
		l.controls = append(l.controls, design.Range{Name: c.Name, Low: low, High: low + spanOf(c.Values), Log: low > 0 && high >= logSpan*low})
	}
	return l, nil
}

// spanOf returns the span of the finite values. One value has only its own size to go by.
func spanOf(values []float64) float64 {
	if values = numeric.KeepFinite(slices.Clone(values)); len(values) == 0 {
		return 1
	}
	return cmp.Or(slices.Max(values)-slices.Min(values), math.Abs(values[0]), 1)
}

// shared reports whether a process may cover several experiments.
func (l processLayout) shared() bool { return l.across != nil || l.controls != nil }

// processes divides the rows that have a discrepancy. Any that is among the known processes keeps its span.
func (l processLayout) processes(r Requests, groups []string, x []float64, known ...discrepancyProcess) (all []discrepancyProcess) {
	first := func(patterns Patterns, group string) int {
		return slices.IndexFunc(patterns, func(pattern string) bool { return glob.Match(pattern, group) })
	}
	rows := slices.DeleteFunc(lists.Indices(len(groups)), func(i int) bool { return len(l.groups) > 0 && first(l.groups, groups[i]) < 0 })
	keys, members := lists.Partition(lists.Map(rows, func(i int) processKey {
		if at := first(l.across, groups[i]); at >= 0 {
			return processKey{pattern: l.across[at]}
		}
		if l.controls != nil && math.IsNaN(x[i]) {
			return processKey{group: groups[i], output: r.Outputs[i]}
		}
		return processKey{group: groups[i]}
	}))
	spans := map[processKey]float64{}
	for _, p := range known {
		spans[p.key] = p.span
	}
	settings := lists.Map(l.controls, func(axis design.Range) []float64 { return Measurements{Controls: r.Controls}.setting(axis.Name) })
	for n, key := range keys {
		p := discrepancyProcess{key: key, rows: lists.Pick(rows, members[n])}
		p.span = cmp.Or(spans[key], spanOf(lists.Pick(x, p.rows)))
		for _, i := range p.rows {
			point := []float64{0}
			if numeric.Finite(x[i]) {
				point[0] = x[i] / p.span
			}
			for j, axis := range l.controls {
				point = append(point, axis.ToUnit(settings[j][i]))
			}
			p.points = append(p.points, point)
		}
		all = append(all, p)
	}
	return all
}

// varies reports whether the rows of some process differ in a coordinate.
func (c *discrepancy) varies(j int) bool {
	return slices.ContainsFunc(c.processes, func(p discrepancyProcess) bool {
		return slices.ContainsFunc(p.points, func(point []float64) bool { return point[j] != p.points[0][j] })
	})
}

// Shared processes divide gridNodes among them, and a step costs the cube of that. More
// than mostGrids would each get too few, and are likely to be small: they are held whole.
const gridNodes, mostGrids = 256, 16

func (c *discrepancy) placeGrids(nodes int) {
	if !c.layout.shared() || !c.present(gpAmplitude) || len(c.processes) > mostGrids {
		return
	}
	// The smaller ones go first, and leave what they do not need.
	order := lists.Indices(len(c.processes))
	lists.SortBy(order, func(i int) float64 { return float64(len(c.processes[i].rows)) })
	for done, i := range order {
		p := &c.processes[i]
		p.grid = process.NewGrid(p.rows, p.points, max(1, nodes/(len(order)-done)))
		nodes -= p.grid.Size()
	}
}

func (c *discrepancy) gridded() bool { return len(c.processes) > 0 && c.processes[0].grid != nil }

// checkRows refuses a process that lacks an x, or is too large. One that is shared may have no x at all.
func (c *discrepancy) checkRows(d *Data, key string) error {
	for _, p := range c.processes {
		placed := slices.ContainsFunc(p.rows, func(i int) bool { return numeric.Finite(d.x[i]) })
		if p.grid == nil && len(p.rows) > covariance.LargestBlock {
			return fault.Setting(key, "%v", covariance.SizeError(len(p.rows)))
		}
		if placed || p.key.pattern == "" && p.key.output == "" {
			if err := d.needX(key, p.rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// processCovariance returns that of the Gaussian processes at the data, given all the sizes.
func (c *discrepancy) processCovariance(sizes []float64) covariance.Matrix {
	return c.extended(sizes, nil, c.reference)
}

// extended is [discrepancy.processCovariance] for the data and some more rows, which are numbered after them. Eta covers both.
func (c *discrepancy) extended(sizes []float64, more []discrepancyProcess, eta []float64) covariance.Matrix {
	sum, lengths := covariance.Zero(len(eta)), sizes[gpLength:c.noiseSize()]
	if sizes[gpAmplitude] == 0 {
		return sum
	}
	scales := lists.Map(c.scales(eta), func(s float64) float64 { return sizes[gpAmplitude] * s })
	addBlock := func(rows []int, correlation func(a, b int) float64) {
		if len(rows) > covariance.LargestBlock { // only rows to predict can be so many; they keep their variances
			for a, i := range rows {
				sum.Diagonal[i] += scales[i] * scales[i] * correlation(a, a)
			}
		} else if len(rows) > 0 {
			sum.Blocks = append(sum.Blocks, covariance.NewBlockByPlace(rows, func(a, b int) float64 { return scales[rows[a]] * scales[rows[b]] * correlation(a, b) }))
		}
	}
	keys, same := lists.Partition(lists.Map(slices.Concat(c.processes, more), func(p discrepancyProcess) processKey { return p.key }))
	for n := range keys {
		var measured, added discrepancyProcess
		for _, i := range same[n] {
			if i < len(c.processes) {
				measured = c.processes[i]
			} else {
				added = more[i-len(c.processes)]
			}
		}
		if measured.grid != nil {
			vectors, left := measured.grid.Scaled(scales).Factor(lengths, added.rows, added.points)
			sum.LowRank = append(sum.LowRank, vectors...)
			addBlock(added.rows, left)
			continue
		}
		points := slices.Concat(measured.points, added.points)
		addBlock(slices.Concat(measured.rows, added.rows), func(a, b int) float64 { return process.Correlation(points[a], points[b], lengths) })
	}
	return sum
}

// discrepancyWith returns the prior covariance of the model's own error at the data and then some more rows. Eta is
// their prediction at [boundTerm.best], and may be nil if the discrepancy is not relative.
func (d *Data) discrepancyWith(rows Measurements, eta, inferred []float64) (covariance.Matrix, error) {
	c, n := &d.discrepancy, len(rows.Observables)
	if eta == nil && !c.relative() {
		eta = make([]float64, n)
	}
	if rows.Groups == nil {
		rows.Groups = make([]string, n)
	}
	if rows.X == nil {
		rows.X = slices.Repeat([]float64{math.NaN()}, n)
	}
	if len(eta) != n || len(rows.Groups) != n || len(rows.X) != n {
		return covariance.Matrix{}, fault.Setting("predict", "%d rows need as many groups, x and predictions", n)
	}
	for _, axis := range c.layout.controls {
		if values := rows.setting(axis.Name); len(values) != n || slices.ContainsFunc(values, func(v float64) bool { return !numeric.Finite(axis.ToUnit(v)) }) {
			return covariance.Matrix{}, fault.Setting("predict", "the discrepancy needs a setting of %s in every row, above 0 if the data's span decades", axis.Name)
		}
	}
	more := c.layout.processes(rows.Requests(), rows.Groups, rows.X, c.processes...)
	for i := range more {
		more[i].rows = lists.Map(more[i].rows, func(row int) int { return len(d.values) + row })
	}
	sizes, eta := c.values(inferred), slices.Concat(c.reference, eta)
	sum := c.extended(sizes, more, eta)
	addRelative(sum.Diagonal, slices.Concat(c.processes, more), sizes[relativeSize], eta)
	return sum, nil
}
