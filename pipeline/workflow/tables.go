package workflow

import (
	"cmp"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/simulator"
)

// Layouts describes the files of a set of runs that are bare matrices.
type Layouts struct {
	// Design describes the design's file.
	Design *Layout `yaml:"design,omitempty"`
	// Outputs describes the file of outputs.
	Outputs *Layout `yaml:"outputs,omitempty"`
	// Errors describes the file of errors, if that differs from the file of outputs.
	Errors *Layout `yaml:"errors,omitempty"`
}

// OfErrors returns the layout of the file of errors.
func (l Layouts) OfErrors() *Layout { return cmp.Or(l.Errors, l.Outputs) }

// Layout says what a matrix holds.
type Layout struct {
	// Names are those of a run's values, in order; or, with x, of its curves.
	Names []string `yaml:"names,omitempty"`
	// X is the curves' coordinate: a list, {from, to, points}, or an array of the same .npz file.
	X *simulator.Grid `yaml:"x,omitempty"`
	// Array chooses the matrix in a .npz file.
	Array string `yaml:"array,omitempty"`
	// Transposed says that each run is a column.
	Transposed bool `yaml:"transposed,omitempty"`
}

// UnmarshalYAML takes a bare list for the names.
func (l *Layout) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(new([]any)) == nil {
		return unmarshal(&l.Names)
	}
	type plain Layout
	return unmarshal((*plain)(l))
}

// ForTable returns the layout as the readers of tables take it, or nil for nil.
func (l *Layout) ForTable() *table.Layout {
	if l == nil {
		return nil
	}
	x := cmp.Or(l.X, &simulator.Grid{})
	return &table.Layout{Names: l.Names, X: x.X(), XArray: x.Output, Array: l.Array, Transposed: l.Transposed}
}

func (t *Tables) check(key string) error {
	switch {
	case t == nil:
		return nil
	case t.Folders != nil && (t.Design != "" || len(t.Outputs)+len(t.Errors)+len(t.Pairs) > 0 || t.Layout != Layouts{}):
		return fault.Setting(key+".folders", "folders replace the tables of `design` and `outputs`").WithFix("Keep one or the other.")
	case t.Folders == nil && (t.Design == "" || len(t.Outputs) == 0):
		return fault.Setting(key, "needs both `design` and `outputs`").WithFix("Write %s: {design: design.csv, outputs: outputs.csv}.", key)
	case t.Replicates < 0:
		return fault.Setting(key+".replicates", "must be at least 1")
	case t.Layout.Outputs != nil && max(len(t.Outputs), len(t.Errors)) > 1:
		return fault.Setting(key+".layout", "describes one file of outputs, and there are several")
	}
	names := []string{"design", "outputs", "errors"}
	for i, l := range []*Layout{t.Layout.Design, t.Layout.Outputs, t.Layout.Errors} {
		if l != nil {
			if err := l.X.Check(key + ".layout." + names[i] + ".x"); err != nil {
				return err
			}
		}
	}
	return nil
}
