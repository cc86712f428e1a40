package results

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/workflow"
)

// The files of the measurements.
var (
	DataFile       = store.TableCodec("data.arrow", Data.Table, decodeData)
	CovarianceFile = matrixCodec("covariance.arrow")
	// ColumnsFile says, for each system in turn, how the columns of its data files were understood.
	ColumnsFile = store.JSONCodec[[][]ColumnUse]("columns.json")
)

// ColumnUse gives the Use that was made of a Column, or of a HEPData label, in a File.
type ColumnUse = table.ColumnUse

// Data is the contents of [DataFile]: the measurements in the order of their
// files, without their covariance, and what the error model makes of each.
type Data struct {
	calibrate.Measurements
	// Total is the standard deviation with all the errors in it.
	Total []float64
	// Transformable says that the measurement is precise enough to be carried through a transform.
	Transformable []bool
}

// These start the names of the columns of systematic errors, of the marks on those
// that were given in percent, and of the controls' settings.
const systematicPrefix, percentPrefix, controlPrefix = "sys_", "percent_", "control_"

// Table has a row for each measurement.
func (d Data) Table() (t store.Table) {
	t.Add("observable", d.Observables)
	t.Add("group", d.Groups)
	t.Add("x", d.X)
	t.Add("value", d.Values)
	t.Add("stat", d.Sigma)
	for _, source := range d.Systematics {
		t.Add(systematicPrefix+source.Name, source.Errors)
	}
	if d.Total != nil {
		t.Add("sigma", d.Total)
		t.Add("transformable", d.Transformable)
	}
	for _, c := range d.Controls {
		t.Add(controlPrefix+c.Name, c.Values)
	}
	for _, name := range d.Percent {
		t.Add(percentPrefix+name, slices.Repeat([]bool{true}, len(d.Values)))
	}
	return t
}

func decodeData(t store.Table) (d Data, _ error) {
	d.Observables, d.Groups = store.Values[string](t, "observable"), store.Values[string](t, "group")
	d.X, d.Values, d.Sigma = store.Values[float64](t, "x"), store.Values[float64](t, "value"), store.Values[float64](t, "stat")
	d.Total, d.Transformable = store.Values[float64](t, "sigma"), store.Values[bool](t, "transformable")
	for _, column := range t.Names() {
		if name, ok := strings.CutPrefix(column, systematicPrefix); ok {
			d.Systematics = append(d.Systematics, calibrate.Source{Name: name, Errors: store.Values[float64](t, column)})
		} else if name, ok := strings.CutPrefix(column, percentPrefix); ok {
			d.Percent = append(d.Percent, name)
		} else if name, ok := strings.CutPrefix(column, controlPrefix); ok {
			d.Controls = append(d.Controls, calibrate.Control{Name: name, Values: store.Values[float64](t, column)})
		}
	}
	return d, nil
}

// Measured lists a system's measured outputs, each once and in the order of their files, or returns nil if it has no data.
func (f *Folder) Measured(s *workflow.System) ([]string, error) {
	requests, err := f.Requests(s)
	return requests.DistinctOutputs(), err
}

// Requests returns what a system's data ask of its model, which is nothing if it has none.
func (f *Folder) Requests(s *workflow.System) (calibrate.Requests, error) {
	if s.Data == nil {
		return calibrate.Requests{}, nil
	}
	d, err := Read(f, DataFile.Of(s.Name))
	return d.Requests(), err
}

// Data returns a system's measurements under the workflow's error model.
func (f *Folder) Data(s *workflow.System) (*calibrate.Data, error) {
	if data := f.errorModels[s]; data != nil {
		return data, nil
	}
	d, errData := Read(f, DataFile.Of(s.Name))
	covariance, err := Optional(f, CovarianceFile.Of(s.Name))
	if err = cmp.Or(errData, err); err != nil {
		return nil, err
	}
	d.System, d.Covariance = s.Name, covariance.Values
	f.errorModels[s], err = calibrate.NewData(d.Measurements, s.Data.ErrorModel)
	return f.errorModels[s], s.Locate(err)
}
