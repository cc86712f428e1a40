package report

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Report is what has been read from one results folder, or from several that are compared.
type Report struct {
	results.Summary // of a comparison, only the findings
	results.Analyses
	comparison  *results.Comparison
	posteriors  []posterior // several are overlaid, with their parameters matched by name
	systems     []system
	predictions *results.Predictions

	// settings say how panels are drawn. In a comparison they are the first result's.
	settings *workflow.Workflow

	title, workflow string
	seed            uint64
	checksums       []results.Checksum
}

// posterior holds equally weighted draws, with a parameter for each of their columns.
type posterior struct {
	*sampler.Result
	name       string
	parameters []parameter
}

// system is one simulator with as many of its results as there are. Its Fit has its observables,
// whose X is NaN where the data give none.
type system struct {
	results.SystemSummary
	declared   *workflow.System
	validation emulator.Validation
	design     *mat.Dense
}

// Of reads the results of as many stages as have run. It never starts a simulator.
func Of(f *results.Folder) (*Report, error) {
	summary, errSummary := f.Summary()
	analyses, err := f.Analyses()
	if err = cmp.Or(errSummary, err); err != nil {
		return nil, err
	}
	if err := f.CompleteCurves(summary.Curves); err != nil {
		return nil, err
	}
	w := f.Workflow
	r := &Report{Summary: *summary, Analyses: analyses, settings: w, title: w.Title, workflow: string(w.Text()), seed: w.Seed, checksums: f.Checksums()}
	if r.predictions, err = f.Predictions(); err != nil {
		return nil, err
	}
	for i, declared := range w.AllSystems() {
		s := system{SystemSummary: summary.Systems[i], declared: declared}
		if err := s.read(f); err != nil {
			return nil, err
		}
		r.systems = append(r.systems, s)
	}
	if summary.Sampler != nil {
		err = r.readPosterior(f, w.Title)
	}
	return r, err
}

// OfComparison reads the posteriors that c compares, and calls them by the given names.
func OfComparison(c *results.Comparison, names []string, all []*results.Folder) (*Report, error) {
	r := &Report{Summary: results.Summary{Findings: c.Findings}, comparison: c, settings: all[0].Workflow, title: "Comparison"}
	var err error
	if r.predictions, err = all[0].Predictions(); err != nil {
		return nil, err
	}
	for i, f := range all {
		if err := r.readPosterior(f, names[i]); err != nil {
			return nil, err
		}
		for _, file := range f.Checksums() {
			if file.Name == results.PosteriorFile.Name {
				r.checksums = append(r.checksums, results.Checksum{Name: names[i] + ": " + file.Name, SHA256: file.SHA256})
			}
		}
	}
	return r, nil
}

func (r *Report) readPosterior(f *results.Folder, name string) error {
	draws, errDraws := f.Draws()
	parameters, err := readParameters(f)
	if err = cmp.Or(errDraws, err); err == nil {
		r.posteriors = append(r.posteriors, posterior{draws.Result, name, parameters})
	}
	return err
}

func (s *system) read(f *results.Folder) error {
	var errFit, errValidation, errDesign error
	if s.Fit != nil {
		s.Fit.Observables, errFit = readObservables(f, s.Name)
	}
	if s.Emulator != nil {
		s.validation, errValidation = f.Validation(s.declared)
		s.design, errDesign = f.Design(s.declared)
	}
	return cmp.Or(errFit, errValidation, errDesign)
}

func readObservables(f *results.Folder, system string) ([]observable, error) {
	all, errFits := f.Predictive(system)
	data, err := results.Read(f, results.DataFile.Of(system))
	// Where a row has no x, the predictions' file has its only control, or else its place in the group.
	for i := range min(len(all), len(data.Observables)) {
		if len(data.Controls) != 1 && (data.X == nil || !numeric.Finite(data.X[i])) {
			all[i].X = math.NaN()
		}
	}
	return all, cmp.Or(errFits, err)
}
