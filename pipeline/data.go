package pipeline

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
)

// systematicPrefix starts the name of a column of systematic errors.
const systematicPrefix = "sys_"

// readMeasurements reads and selects the system's data files, once.
func (s *System) readMeasurements() (*table.Measurements, error) {
	if s.measurements != nil {
		return s.measurements, nil
	}
	files, err := s.Data.File.Resolve(s.results.Workflow.Dir())
	if err != nil {
		return nil, err
	}
	m, err := table.ReadDataFiles(files)
	if err == nil {
		s.measurements, err = m.Select(s.Data.Select)
	}
	return s.measurements, s.Locate(err)
}

// observables lists what the data files ask of the runs, sorted so that their
// order reaches no emulator. It is nil, for everything, if there are no data.
func (s *System) observables() ([]string, error) {
	if s.Data == nil {
		return nil, nil
	}
	m, err := s.readMeasurements()
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(m.Observables)), nil
}

func (s *System) keyObservables(k *key) {
	observables, err := s.observables()
	k.hash("the list of observables", store.Hash([]byte(strings.Join(observables, "\x00"))), err)
}

// readData builds the error model from the system's input files, once.
func (s *System) readData() error {
	if s.data != nil {
		return nil
	}
	m, err := s.readMeasurements()
	if err != nil {
		return err
	}
	measured := s.measured(m)
	blocks, err := s.paths(s.Data.Covariance...)
	switch {
	case err != nil:
		return err
	case len(blocks) > 0:
		covariance, err := table.ReadCovariance(blocks, m.Observables)
		if err != nil {
			return err
		}
		s.covariance = mat.DenseCopyOf(covariance)
		measured.Covariance, measured.CovarianceFile = mat.DenseCopyOf(covariance), strings.Join(blocks, ", ")
	case s.Data.Likelihood != "poisson":
		if err := m.CheckErrors(); err != nil {
			return err
		}
	}
	s.data, err = calibrate.NewData(measured, s.Data.ErrorModel)
	return s.Locate(err)
}

func (s *System) measured(m *table.Measurements) calibrate.Measurements {
	measured := calibrate.Measurements{
		System: s.Name, Observables: m.Observables, Values: m.Values, Sigma: m.Stat,
		Groups: m.Groups, X: m.X, Files: m.Files, Lines: m.Lines,
	}
	for _, source := range m.Systematics {
		measured.Systematics = append(measured.Systematics, calibrate.Source(source))
	}
	return measured
}

func dataTable(m *table.Measurements) store.Table {
	var t store.Table
	t.Add("observable", m.Observables)
	t.Add("group", m.Groups)
	t.Add("x", m.X)
	t.Add("value", m.Values)
	t.Add("stat", m.Stat)
	for _, source := range m.Systematics {
		t.Add(systematicPrefix+source.Name, source.Errors)
	}
	return t
}

// dataStep belongs to no stage, since both reduce and calibrate depend on it.
const dataStep = "data"

// recordData keeps the measurements as they were read. It is keyed by the values,
// so a comment in a data file, or another way of saving it, reruns nothing.
func (s *System) recordData() step {
	return step{
		name: s.step(dataStep), version: 1,
		key: func(k *key) {
			var values bytes.Buffer
			m, err := s.readMeasurements()
			if err == nil {
				err = store.Encode(&values, dataTable(m))
			}
			k.hash("data.file", store.Hash(values.Bytes()), err)
			s.keyFiles(k, "data.covariance", s.Data.Covariance...)
			k.setting("the error model", s.Data.ErrorModel)
		},
		run: func(_ context.Context, out *output) error {
			t := dataTable(s.measurements)
			t.Add("sigma", s.data.Sigma())
			out.table(s.file(dataFile), t)
			if s.covariance != nil {
				out.table(s.file(covarianceFile), matrixTable(s.measurements.Observables, s.covariance))
			}
			return nil
		},
	}
}

// Measurements returns the data that were calibrated to, in the order of their files.
func (s *System) Measurements() (calibrate.Measurements, error) {
	t, err := s.results.readTable(s.file(dataFile))
	if err != nil {
		return calibrate.Measurements{}, err
	}
	m := calibrate.Measurements{
		System: s.Name, Observables: store.Values[string](t, "observable"), Groups: store.Values[string](t, "group"),
		X: store.Values[float64](t, "x"), Values: store.Values[float64](t, "value"), Sigma: store.Values[float64](t, "stat"),
	}
	for _, column := range t.Names() {
		if name, ok := strings.CutPrefix(column, systematicPrefix); ok {
			m.Systematics = append(m.Systematics, calibrate.Source{Name: name, Errors: store.Values[float64](t, column)})
		}
	}
	if s.results.has(s.file(covarianceFile)) {
		_, m.Covariance, err = s.readColumns(covarianceFile, nil)
	}
	return m, err
}

// ErrorModel returns the measurements under the workflow's error model.
func (s *System) ErrorModel() (*calibrate.Data, error) {
	if s.data != nil {
		return s.data, nil
	}
	m, err := s.Measurements()
	if err == nil {
		s.data, err = calibrate.NewData(m, s.Data.ErrorModel)
	}
	return s.data, err
}
