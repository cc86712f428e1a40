package waves

import (
	"slices"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// relatedPoints are those that a wave gives to a related simulator.
type relatedPoints struct {
	Parameters []string    `json:"parameters"`
	Points     [][]float64 `json:"points"`
}

// Join lets the waves of each design add points to those of its relatives that are among the designs.
func Join(designs []*Design) {
	for _, d := range designs {
		d.relatives = slices.DeleteFunc(slices.Clone(designs), func(r *Design) bool { return !slices.Contains(d.Relatives, r.System) })
		d.countRelated()
	}
}

// countRelated brings the history's count of the relatives' runs up to date.
func (d *Design) countRelated() {
	d.History.RelatedRuns = nil // the states so far keep the old one
	for i, r := range d.relatives {
		if i == 0 {
			d.History.RelatedRuns = map[string]int{}
		}
		d.History.RelatedRuns[r.Relation.Name] = r.History.Runs
	}
}

// addRelated gives a wave's points to the relatives. One whose parameters have changed since gets none.
func (d *Design) addRelated(r *record) {
	for _, relative := range d.relatives {
		own := r.Related[relative.Relation.Name]
		if lists.ContainsAll(own.Parameters, relative.Space().Names()) {
			relative.extend(own.Parameters, own.Points)
		}
	}
	d.countRelated()
}

// relate records a relative's points, which may be none, from a table with the given columns.
func (r *record) relate(relative *workflow.System, points results.Matrix, columns []string) error {
	own, err := points.Columns(columns)
	if own != nil {
		if r.Related == nil {
			r.Related = map[string]relatedPoints{}
		}
		r.Related[relative.Relation.Name] = relatedPoints{relative.Space().Names(), linalg.RowViews(own)}
	}
	return err
}

// relateStored is relate for n points of the relative's stored design, after so many that earlier waves added.
func (r *record) relateStored(f *results.Folder, relative *workflow.System, earlier, n int) error {
	all, err := results.Read(f, results.TrainingFiles.Design.Of(relative.Name))
	if err != nil || !relative.Designed() {
		return err
	}
	from := relative.Design.Points.Total() + earlier
	return r.relate(relative, between(all, from, min(from+n, linalg.Rows(all.Values))), relative.Space().Names())
}

// between returns the rows [from, to) of a table, or the zero value if there are none.
func between(m results.Matrix, from, to int) results.Matrix {
	if from >= to {
		return results.Matrix{}
	}
	return results.Matrix{Names: m.Names, Values: linalg.RowRange(m.Values, from, to)}
}
