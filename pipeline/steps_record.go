package pipeline

import (
	"context"
	"io/fs"
	"os"

	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/results"
)

// The steps of this file record inputs. They belong to no stage, and come before them all.

// recordWorkflow keeps what [Open] needs to read the workflow again.
func (p *plan) recordWorkflow() cache.Step {
	w := p.workflow
	return cache.Step{
		Name: "workflow", Version: 1,
		Key: func(k *cache.Key) {
			k.Derived("text", func() (string, error) { return store.Hash(w.Text()), nil })
			k.Derived("parameters", func() (string, error) { return cache.Digest(w.Parameters.List), nil })
		},
		Run: func(_ context.Context, out *cache.Output) error {
			mode := fs.FileMode(0o600) // the text may hold credentials
			if original, err := os.Stat(w.File()); err == nil {
				mode |= original.Mode() & 0o066
			}
			cache.Put(out, results.ParametersFile, results.Ranges(w))
			cache.PutMode(out, results.WorkflowFile, w.Text(), mode)
			return nil
		},
	}
}

// recordModel makes no file. Its key tells an analysis whether the statistical model is still the one that it was made of.
func (p *plan) recordModel() cache.Step {
	return cache.Step{Name: "model", Version: 1, Key: p.keyModel, Run: func(context.Context, *cache.Output) error { return nil }}
}

// recordData keeps the measurements as they were read. It is keyed by the values,
// so a comment in a data file, or another way of saving it, reruns nothing.
func (p *plan) recordData(s *system) cache.Step {
	return cache.Step{
		Name: s.Qualify("data"), Version: 2,
		Key: func(k *cache.Key) {
			k.Source("data.file", s.files.DigestMeasurements)
			k.Source("the percent signs in data.file", s.files.DigestPercentages)
			keyFiles(k, s, "data.covariance", s.Data.Covariance...)
			k.Setting("the error model", s.Data.ErrorModel)
		},
		Run: func(_ context.Context, out *cache.Output) error {
			d, err := s.files.Data()
			if err != nil {
				return err
			}
			if cache.Put(out, results.DataFile.Of(s.Name), d.Stored); d.Covariance.Values != nil {
				cache.Put(out, results.CovarianceFile.Of(s.Name), d.Covariance)
			}
			return nil
		},
	}
}

// recordColumns keeps how the data files were understood, on which no result depends.
func (p *plan) recordColumns() cache.Step {
	return cache.Step{
		Name: "columns", Version: 1,
		Key: func(k *cache.Key) {
			for _, s := range p.systems {
				k.Of(s.Name).Derived("the data's columns", s.files.DigestColumns)
			}
		},
		Run: func(_ context.Context, out *cache.Output) error {
			columns := make([][]results.ColumnUse, len(p.systems))
			for i, s := range p.systems {
				d, err := s.files.Data()
				if err != nil {
					return err
				}
				columns[i] = d.Columns
			}
			cache.Put(out, results.ColumnsFile, columns)
			return nil
		},
	}
}

// keyFiles adds the contents of the files that a setting names.
func keyFiles(k *cache.Key, s *system, setting string, names ...string) {
	k.Source(setting, func() (string, error) { return s.files.Digest(setting, names...) })
}

// The names of two of the steps' inputs.
const (
	observablesInput = "the list of observables"
	simulatorInput   = "the simulator"
)

func keyObservables(k *cache.Key, s *system) { k.Source(observablesInput, s.files.DigestObservables) }

func keySimulator(k *cache.Key, s *system) {
	k.Source(simulatorInput, func() (string, error) { id, err := s.identity(); return id.Name, err })
}
