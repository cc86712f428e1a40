package results

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Matrix is a table of numbers with named columns. The zero value stands for none.
type Matrix struct {
	Names  []string
	Values *mat.Dense
}

func matrixCodec(name string) store.Codec[Matrix] {
	return store.TableCodec(name,
		func(m Matrix) (t store.Table) { t.AddMatrix(m.Names, m.Values); return t },
		func(t store.Table) (Matrix, error) { return Matrix{t.Names(), t.Matrix(0, len(t.Columns))}, nil })
}

// Columns returns the named columns, or nil if m is the zero value.
func (m Matrix) Columns(names []string) (*mat.Dense, error) {
	if m.Values == nil {
		return nil, nil
	}
	places := lists.Places(m.Names)
	columns := make([]int, len(names))
	for k, name := range names {
		var ok bool
		if columns[k], ok = places[name]; !ok {
			return nil, fault.Setting("data.file", "the runs have no observable %q", name).
				WithFix("The nearest that they have is %q.", fault.Nearest(name, m.Names))
		}
	}
	return linalg.PickColumns(m.Values, columns), nil
}

// Runs is a set of simulator runs, with a row for each. The outputs of a failed run are NaN. Errors may be absent.
type Runs struct {
	Design, Outputs, Errors Matrix
	// Interpolation is [InterpolationOf] the outputs.
	Interpolation Matrix
	// Replicates may have the single runs that the outputs average, in equally many consecutive rows for each.
	Replicates Matrix
}

// InterpolationOf returns, as one row, each observable's root mean square error from
// putting the runs' curves on a common grid. It is the zero value if sd is nil.
func InterpolationOf(observables []string, sd []float64) Matrix {
	if sd == nil {
		return Matrix{}
	}
	return Matrix{observables, mat.NewDense(1, len(sd), sd)}
}

// Select returns the runs as an emulator takes them, with the observables that serve the
// given outputs, as in [emulator.Runs.For], or with all if that is nil.
func (r Runs) Select(space design.Space, observables []string) (emulator.Runs, error) {
	var curves []string
	if observables == nil {
		observables = r.Outputs.Names
	} else {
		observables, curves = curve.Sources(observables, r.Outputs.Names)
	}
	x, errX := r.Design.Columns(space.Names())
	y, errY := r.Outputs.Columns(observables)
	errors, err := r.Errors.Columns(observables)
	single, errSingle := r.Replicates.Columns(observables)
	runs := emulator.Runs{Space: space, Observables: observables, X: x, Y: y, Errors: errors, Curves: curves}
	if single != nil && y != nil {
		each := linalg.Rows(single) / linalg.Rows(y)
		for i := range linalg.Rows(y) {
			runs.Replicates = append(runs.Replicates, linalg.View(single, i*each, (i+1)*each, 0, len(observables)))
		}
	}
	return runs, cmp.Or(errX, errY, err, errSingle)
}

// RunFiles are the files of a set of [Runs].
type RunFiles struct{ Design, Outputs, Errors, Interpolation, Replicates store.Codec[Matrix] }

func runFiles(prefix string) RunFiles {
	return RunFiles{
		matrixCodec(prefix + "design.arrow"), matrixCodec(prefix + "runs.arrow"), matrixCodec(prefix + "errors.arrow"),
		matrixCodec(prefix + "interpolation.arrow"), matrixCodec(prefix + "replicates.arrow"),
	}
}

// The files of the runs.
var (
	TrainingFiles = runFiles("")
	HeldOutFiles  = runFiles("validation_")
	// InitialDesignFile holds the points that adaptive waves add to.
	InitialDesignFile = matrixCodec("initial_design.arrow")
)

// Of returns a system's own files.
func (r RunFiles) Of(system string) RunFiles {
	return RunFiles{r.Design.Of(system), r.Outputs.Of(system), r.Errors.Of(system), r.Interpolation.Of(system), r.Replicates.Of(system)}
}

// Names lists the files.
func (r RunFiles) Names() []string {
	return []string{r.Design.Name, r.Outputs.Name, r.Errors.Name, r.Interpolation.Name, r.Replicates.Name}
}

// Stored reads one of a system's sets of runs as it is stored.
func (f *Folder) Stored(s *workflow.System, files RunFiles) (Runs, error) {
	files = files.Of(s.Name)
	points, errDesign := Read(f, files.Design)
	outputs, errOutputs := Read(f, files.Outputs)
	single, errSingle := Optional(f, files.Replicates)
	regridding, errRegridding := Optional(f, files.Interpolation)
	errors, err := Optional(f, files.Errors)
	runs := Runs{Design: points, Outputs: outputs, Errors: errors, Interpolation: regridding, Replicates: single}
	return runs, cmp.Or(errDesign, errOutputs, errSingle, errRegridding, err)
}

// Runs reads one of a system's sets of runs, with the given observables, or all if that is nil.
func (f *Folder) Runs(s *workflow.System, files RunFiles, observables []string) (emulator.Runs, error) {
	stored, err := f.Stored(s, files)
	if err != nil {
		return emulator.Runs{}, err
	}
	runs, err := stored.Select(s.Space(), observables)
	return runs, s.Locate(err)
}

// HeldOut returns a system's validation runs of the given observables, or nil if there are none.
func (f *Folder) HeldOut(s *workflow.System, observables []string) (*emulator.Runs, error) {
	if !f.Has(HeldOutFiles.Of(s.Name).Outputs.Name) {
		return nil, nil
	}
	runs, err := f.Runs(s, HeldOutFiles, observables)
	return &runs, err
}

// Design returns the points of a system's training runs, in the columns of its Space.
func (f *Folder) Design(s *workflow.System) (*mat.Dense, error) {
	points, err := Read(f, TrainingFiles.Design.Of(s.Name))
	if err != nil {
		return nil, err
	}
	return points.Columns(s.Space().Names())
}
