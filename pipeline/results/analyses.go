package results

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/closure"
	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/calibrate/fit"
	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
)

// The files of the analyses, which are asked for after a run.
var (
	ClosureFile     = store.TableCodec("closure.arrow", closureTable, decodeClosure)
	SobolFile       = store.TableCodec("sobol.arrow", sobolTable, decodeSobol)
	InformationFile = store.TableCodec("information.arrow", constraintsTable, decodeConstraints)
	FitFile         = store.TableCodec("fit.arrow", fitTable, headerOf[*BestFit])
)

// AnalysisStep names the step of the manifest whose one artifact is the file of an analysis.
func AnalysisStep(file string) string { return "analysis/" + file }

// Basis holds the keys of the steps from which an analysis may have been
// computed. Labels, comments and derived quantities are no part of it.
func (f *Folder) Basis() store.Inputs {
	keys := store.Inputs{}
	for _, s := range f.store.Manifest.Latest.Steps {
		if inBasis(s.Name) {
			keys[s.Name] = f.store.Manifest.Steps[s.Name].Key
		}
	}
	return keys
}

func inBasis(step string) bool {
	name, _, _ := strings.Cut(step, "@")
	return slices.Contains([]string{"model", "data", "train", "validate", "calibrate"}, name)
}

// analysed reports whether the file holds an analysis of the results as they now are.
func (f *Folder) analysed(file string) bool {
	entry, ok := f.store.Manifest.Steps[AnalysisStep(file)]
	return ok && !slices.ContainsFunc(f.Basis().Changes(entry.Inputs), inBasis)
}

// Analyses are those that have been made of the results as they now are. Any may be nil.
type Analyses struct {
	Closure     *closure.Result
	Sobol       *Sobol
	Constraints *sensitivity.Constraints
	Fit         *BestFit
}

// Analyses reads the analyses.
func (f *Folder) Analyses() (a Analyses, err error) {
	err = cmp.Or(recall(f, ClosureFile, &a.Closure), recall(f, SobolFile, &a.Sobol), recall(f, InformationFile, &a.Constraints), recall(f, FitFile, &a.Fit))
	return a, err
}

// recall takes a damaged analysis for none. No run could rebuild it, so it must not stop one.
func recall[T any](f *Folder, c store.Codec[*T], dst **T) (err error) {
	if *dst, err = Optional(f, c); errors.Is(err, store.ErrDamaged) {
		return nil
	}
	return err
}

// closureRow is one trial's truth and rank for one parameter.
type closureRow struct {
	Suite     string  `json:"suite"`
	Trial     int64   `json:"trial"`
	Parameter string  `json:"parameter"`
	Truth     float64 `json:"truth"`
	Rank      float64 `json:"rank"`
}

func closureTable(result *closure.Result) store.Table {
	var rows []closureRow
	for _, s := range result.Suites {
		for i := range s.Count {
			for j, name := range s.Parameters {
				rows = append(rows, closureRow{s.Name, int64(i), name, s.Truths.At(i, j), s.Ranks.At(i, j)})
			}
		}
	}
	return withHeader(store.FromRows(rows, ""), result)
}

func decodeClosure(t store.Table) (*closure.Result, error) {
	result, err := headerOf[closure.Result](t)
	truths, ranks := store.Values[float64](t, "truth"), store.Values[float64](t, "rank")
	for _, s := range result.Suites {
		if d := len(s.Scores); s.Count > 0 {
			s.Parameters = lists.Map(s.Scores, func(s closure.Score) string { return s.Name })
			s.Truths, s.Ranks = mat.NewDense(s.Count, d, truths[:s.Count*d]), mat.NewDense(s.Count, d, ranks[:s.Count*d])
			truths, ranks = truths[s.Count*d:], ranks[s.Count*d:]
		}
	}
	return &result, err
}

// Sobol holds the Sobol indices over the prior.
type Sobol struct {
	Parameters []string
	// Indices has one for each parameter, observable after observable.
	Indices []sensitivity.Index
}

func sobolTable(s *Sobol) store.Table { return withHeader(store.FromRows(s.Indices, ""), s.Parameters) }

func decodeSobol(t store.Table) (*Sobol, error) {
	parameters, err := headerOf[[]string](t)
	return &Sobol{parameters, store.ToRows[sensitivity.Index](t, "")}, err
}

func constraintsTable(c *sensitivity.Constraints) store.Table {
	header := *c
	header.Responses = nil
	return withHeader(store.FromRows(c.Responses, ""), header)
}

func decodeConstraints(t store.Table) (*sensitivity.Constraints, error) {
	c, err := headerOf[sensitivity.Constraints](t)
	c.Responses = store.ToRows[sensitivity.Response](t, "")
	return &c, err
}

// BestFit is the maximum of the likelihood or of the posterior, with intervals.
type BestFit struct {
	// Estimator is "maximum likelihood" or "maximum a posteriori".
	Estimator string `json:"estimator"`
	*fit.Result
}

func fitTable(best *BestFit) (t store.Table) {
	t.Add("parameter", lists.Map(best.Parameters, func(e fit.Estimate) string { return e.Name }))
	t.Add("value", lists.Map(best.Parameters, func(e fit.Estimate) float64 { return e.Value }))
	for m, method := range fit.Methods {
		t.Add(strings.ToLower(method), lists.Map(best.Parameters, func(e fit.Estimate) []float64 {
			if i := e.Intervals()[m]; i != nil {
				return []float64{i.Low, i.High}
			}
			return []float64{math.NaN(), math.NaN()}
		}))
	}
	return withHeader(t, best)
}

// Comparison sets several results side by side. It belongs to none of their folders.
type Comparison struct {
	*compare.Result
	// Findings hold the warnings and failures of the results that are compared.
	Findings []calibrate.Finding `json:"findings"`
}
