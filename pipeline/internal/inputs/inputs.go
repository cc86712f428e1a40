// Package inputs reads the tables that a workflow names.
package inputs

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Files gives the contents of one system's tables. It reads each when first asked, and only once.
type Files struct {
	// Data returns the measurements under the error model. They are empty for a system without data.
	Data func() (*Data, error)

	system       *workflow.System
	measurements func() (*table.Measurements, error)
	digests      map[string]string // by path
	runs         map[string]Runs   // by section of the workflow
}

// Data is what a system's data files hold.
type Data struct {
	Model      *calibrate.Data
	Stored     results.Data
	Covariance results.Matrix
	Columns    []results.ColumnUse
}

// Of returns a system's files, and reads none yet.
func Of(s *workflow.System) *Files {
	f := &Files{system: s, digests: map[string]string{}, runs: map[string]Runs{}}
	f.measurements, f.Data = sync.OnceValues(f.readMeasurements), sync.OnceValues(f.readData)
	return f
}

func (f *Files) resolve(names ...string) ([]string, error) {
	return table.Paths(names).Resolve(f.system.Workflow().Dir())
}

// Digest returns a hash of the contents of the files that a setting names.
func (f *Files) Digest(setting string, names ...string) (string, error) {
	var sums string
	paths, err := f.resolve(names...)
	for _, path := range paths {
		if f.digests[path] == "" {
			f.digests[path], err = store.HashFile(path)
		}
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			return "", f.system.Locate(fault.Setting(setting, "cannot read %s: %v", path, cause.Err).WithFix("Paths are relative to the workflow file."))
		}
		sums += f.digests[path]
	}
	return store.Hash([]byte(sums)), err
}

func (f *Files) readMeasurements() (*table.Measurements, error) {
	files, err := f.system.Data.File.Resolve(f.system.Workflow().Dir())
	if err != nil {
		return nil, err
	}
	m, err := table.ReadDataFiles(files, inputsOf(f.system))
	if err == nil {
		m, err = m.Select(f.system.Data.Select)
	}
	return m, f.system.Locate(err)
}

// Measured lists the outputs, each once and in the order of the data files. It is nil if there are no data.
func (f *Files) Measured() ([]string, error) {
	if f.system.Relation != nil {
		return f.askedOfRelative()
	}
	if f.system.Data == nil {
		return nil, nil
	}
	m, err := f.measurements()
	if err != nil {
		return nil, err
	}
	return calibrate.Requests{Outputs: m.Observables}.DistinctOutputs(), nil
}

// Observables lists what the data ask of the runs, sorted so that their order
// reaches no emulator. It is nil, for everything, if there are no data.
func (f *Files) Observables() ([]string, error) {
	measured, err := f.Measured()
	return slices.Sorted(slices.Values(measured)), err
}

// DigestObservables returns a hash of [Files.Observables].
func (f *Files) DigestObservables() (string, error) {
	observables, err := f.Observables()
	return store.Hash([]byte(strings.Join(observables, "\x00"))), err
}

// DigestMeasurements returns a hash of the values, which a comment or another way of saving a file leaves as it is.
func (f *Files) DigestMeasurements() (string, error) {
	m, err := f.measurements()
	if err != nil {
		return "", err
	}
	var values bytes.Buffer
	err = results.DataFile.Encode(&values, results.Data{Measurements: f.measured(m)})
	return store.Hash(values.Bytes()), err
}

// DigestPercentages returns a hash of which sources are given in percent. It is apart from
// [Files.DigestMeasurements], so that a folder which has not recorded this finds its data unchanged.
func (f *Files) DigestPercentages() (string, error) {
	m, err := f.measurements()
	if err != nil {
		return "", err
	}
	return store.Hash([]byte(strings.Join(percentages(m), "\x00"))), nil
}

// percentages names the sources that are given in percent.
func percentages(m *table.Measurements) (names []string) {
	for i, relative := range m.Relative {
		if relative {
			names = append(names, m.Systematics[i].Name)
		}
	}
	return names
}

// DigestColumns returns a hash of how the columns of the data files were understood.
func (f *Files) DigestColumns() (string, error) {
	if f.system.Data == nil {
		return "none", nil
	}
	m, err := f.measurements()
	if err != nil {
		return "", err
	}
	covariance, err := f.Digest("data.covariance", f.system.Data.Covariance...)
	return store.Hash(append(store.Marshal(f.relative(m.Columns)), covariance...)), err
}

// relative names the files as the workflow does, so that moving its folder changes nothing.
func (f *Files) relative(columns []table.ColumnUse) []table.ColumnUse {
	columns = slices.Clone(columns)
	for i, c := range columns {
		path, _ := filepath.Rel(f.system.Workflow().Dir(), c.File)
		columns[i].File = cmp.Or(path, c.File)
	}
	return columns
}

func (f *Files) measured(m *table.Measurements) calibrate.Measurements {
	measured := calibrate.Measurements{
		System: f.system.Name, Observables: m.Observables, Values: m.Values, Sigma: m.Stat,
		Groups: m.Groups, X: m.X, Files: m.Files, Lines: m.Lines,
	}
	for _, source := range m.Systematics {
		measured.Systematics = append(measured.Systematics, calibrate.Source(source))
	}
	for _, control := range m.Controls {
		measured.Controls = append(measured.Controls, calibrate.Control(control))
	}
	return measured
}

func (f *Files) readData() (*Data, error) {
	settings := f.system.Data
	if settings == nil {
		return &Data{}, nil
	}
	m, errRead := f.measurements()
	blocks, err := f.resolve(settings.Covariance...)
	if err = cmp.Or(errRead, err); err != nil {
		return nil, err
	}
	d := &Data{Stored: results.Data{Measurements: f.measured(m)}, Columns: m.Columns}
	d.Stored.Percent = percentages(m)
	measured := d.Stored.Measurements
	if err := measured.CheckControls(f.system.Parameters); err != nil {
		return nil, err
	}
	if len(blocks) > 0 {
		named := *m
		named.Observables = measured.Requests().Names()
		covariance, columns, err := named.ReadCovariance(blocks)
		if err != nil {
			return nil, err
		}
		d.Covariance, d.Columns = results.Matrix{Names: named.Observables, Values: mat.DenseCopyOf(covariance)}, columns
		measured.Covariance, measured.CovarianceFile = mat.DenseCopyOf(covariance), strings.Join(blocks, ", ")
	} else if settings.Likelihood != "poisson" {
		if err := withNoise(*m, settings.Noise).CheckErrors(); err != nil {
			return nil, err
		}
	}
	if d.Model, err = calibrate.NewData(measured, settings.ErrorModel); err != nil {
		return nil, f.system.Locate(err)
	}
	d.Stored.Total, d.Stored.Transformable, d.Columns = d.Model.Sigma(), d.Model.Transformable(m.Observables), f.relative(d.Columns)
	return d, nil
}

// withNoise gives some error to each row that lacks one, if the workflow has a noise to take its place.
func withNoise(m table.Measurements, noise *calibrate.Amount) *table.Measurements {
	m.Stat = slices.Clone(m.Stat)
	for i, stat := range m.Stat {
		if noise != nil && (stat == 0 || math.IsNaN(stat)) {
			m.Stat[i] = 1
		}
	}
	return &m
}
