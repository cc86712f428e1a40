package results

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

var (
	// PredictionsFile holds the rows of the workflow's `predict:`.
	PredictionsFile = store.TableCodec("predictions.arrow", predictionsTable, decodePredictions)
	// OtherFiles hold the outputs that tables of training runs have besides the measured ones. They have no design of their own.
	OtherFiles = runFiles("other_")
)

// EmulatorsFolder keeps the emulators of unmeasured outputs. They are made again if it is removed.
const EmulatorsFolder = "emulators"

// OtherOutputsStep is the step that writes [OtherFiles].
const OtherOutputsStep = "simulate/others"

// Rows are rows to predict, or to plan.
type Rows struct {
	calibrate.Rows
	// Header and Cells are the columns of the file that they came from, as text.
	Header []string
	Cells  [][]string
}

// Column returns one of the file's columns, in any letter case, or nil if it has none of that name.
func (r Rows) Column(name string) []string {
	j := slices.IndexFunc(r.Header, func(own string) bool { return strings.EqualFold(own, name) })
	if j < 0 {
		return nil
	}
	return lists.Map(r.Cells, func(cells []string) string { return cells[j] })
}

// Predictions describe the true values of some rows.
type Predictions struct {
	// Rows have the Sigma with which their values are tested.
	Rows      calibrate.Rows
	Summaries []predict.Summary
	// Quantiles has each row's distribution, for bands of other levels.
	Quantiles []*calibrate.Quantiles
}

// NewPredictions describes draws of the rows, which are those of p.True or p.Simulator.
func NewPredictions(rows calibrate.Rows, p *calibrate.Prediction, draws *mat.Dense) *Predictions {
	rows.Sigma = p.Sigma
	return &Predictions{rows, predict.Summarise(draws, rows.Values, rows.Sigma), predict.EachColumn(draws, func(_ int, sorted []float64) *calibrate.Quantiles {
		return calibrate.NewQuantiles(sorted)
	})}
}

// Findings tests the held-out values. Nil predictions have none.
func (p *Predictions) Findings() []calibrate.Finding {
	if p == nil {
		return nil
	}
	rows := make([]check.Prediction, len(p.Summaries))
	for i, name := range p.Rows.Names() {
		rows[i] = check.Prediction{Name: name, Pull: p.Summaries[i].Pull, Defined: p.Summaries[i].Defined}
	}
	return check.Predictions(rows)
}

// Predictions returns those of the workflow's `predict:`, or nil if there are none.
func (f *Folder) Predictions() (*Predictions, error) { return Optional(f, PredictionsFile) }

func predictionsTable(p *Predictions) (t store.Table) {
	r := p.Rows
	if r.Systems != nil {
		t.Add("system", r.Systems)
	}
	t.Add("observable", r.Observables)
	t.Add("group", r.Groups)
	t.Add("x", r.X)
	for _, c := range r.Controls {
		t.Add(controlPrefix+c.Name, c.Values)
	}
	t.Add("value", r.Values)
	t.Add("sigma", r.Sigma)
	t.Columns = append(t.Columns, store.FromRows(p.Summaries, "").Columns...)
	t.Add("quantiles", lists.Map(p.Quantiles, (*calibrate.Quantiles).Knots))
	return t
}

func decodePredictions(t store.Table) (*Predictions, error) {
	d, err := decodeData(t)
	d.Sigma = d.Total
	return &Predictions{
		calibrate.Rows{Measurements: d.Measurements, Systems: store.Values[string](t, "system")}, store.ToRows[predict.Summary](t, ""),
		lists.Map(store.Values[[]float64](t, "quantiles"), calibrate.QuantilesAt),
	}, err
}

// HasAllOutputs reports whether the folder has every output of a system's runs. The first release kept only the measured columns of tables.
func (f *Folder) HasAllOutputs(s *workflow.System) bool {
	return s.Runs == nil || s.Data == nil || f.store.Current(s.Qualify(OtherOutputsStep))
}

// AllOutputs returns a system's training runs with every output, and the error with which each was put on its grid.
func (f *Folder) AllOutputs(s *workflow.System) (runs emulator.Runs, regridding map[string]float64, err error) {
	var all Runs
	regridding = map[string]float64{}
	if all.Design, err = Read(f, TrainingFiles.Design.Of(s.Name)); err != nil {
		return runs, nil, err
	}
	if all.Replicates, err = Optional(f, TrainingFiles.Replicates.Of(s.Name)); err != nil { // of a campaign, which has no other files
		return runs, nil, err
	}
	for _, files := range []RunFiles{TrainingFiles.Of(s.Name), OtherFiles.Of(s.Name)} {
		outputs, errOutputs := Optional(f, files.Outputs)
		errors, errErrors := Optional(f, files.Errors)
		bias, err := Optional(f, files.Interpolation)
		if err = cmp.Or(errOutputs, errErrors, err); err != nil {
			return runs, nil, err
		}
		if errors.Values == nil && all.Errors.Values != nil {
			errors = outputs.unknown()
		} else if errors.Values != nil && all.Errors.Values == nil {
			all.Errors = all.Outputs.unknown()
		}
		all.Outputs, all.Errors = all.Outputs.beside(outputs), all.Errors.beside(errors)
		for j, name := range bias.Names {
			regridding[name] = bias.Values.At(0, j)
		}
	}
	runs, err = all.Select(s.Space(), nil)
	return runs, regridding, err
}

// beside joins two tables of the same rows, of which either may be the zero value.
func (m Matrix) beside(other Matrix) Matrix {
	return Matrix{slices.Concat(m.Names, other.Names), linalg.Beside(m.Values, other.Values)}
}

// unknown returns a table of the same shape that is all NaN.
func (m Matrix) unknown() Matrix {
	if m.Values != nil {
		rows, columns := m.Values.Dims()
		m.Values = mat.NewDense(rows, columns, slices.Repeat([]float64{math.NaN()}, rows*columns))
	}
	return m
}
