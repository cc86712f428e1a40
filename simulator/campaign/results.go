package campaign

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/lists"
)

// Results holds a campaign's outputs, with a row for each point.
type Results struct {
	// Simulator is the identity under which the runs were made.
	Simulator   string
	Observables []string
	// Values is the mean of the good replicates. A point without one has NaN.
	Values *mat.Dense
	// Errors is the statistical error of Values: from the runs' own errors if they
	// gave any, otherwise from the scatter of the replicates. It is NaN where
	// neither is known, and nil if that is everywhere.
	Errors *mat.Dense
	// Replicates has the single runs, those of each point in consecutive rows, with
	// NaN for one that failed. It is nil with one run a point.
	Replicates *mat.Dense
	// Interpolation is, for each observable, the root mean square error of putting the
	// runs' curves on a common grid. It is nil if there is none.
	Interpolation []float64
	// Failures lists the failed runs in the order of the points.
	Failures []Failure
}

// Failure is a run that gave no usable result.
type Failure struct {
	Point  int
	Reason string
}

// chooseColumns returns the observables that most of the good runs gave, in the
// order of the first, and those without which a run counts as failed.
func chooseColumns(records []*record, needed []string) (columns, required []string) {
	var (
		layouts []*layout
		uses    = map[*layout]int{}
		good    int
	)
	for _, r := range records {
		if r != nil && r.defect(needed) == "" {
			if uses[r.layout]++; uses[r.layout] == 1 {
				layouts = append(layouts, r.layout)
			}
			good++
		}
	}
	votes := map[string]int{}
	for _, l := range layouts {
		for _, name := range l.Observables {
			if votes[name] == 0 {
				columns = append(columns, name)
			}
			votes[name] += uses[l]
		}
	}
	columns = slices.DeleteFunc(columns, func(name string) bool { return 2*votes[name] < good })
	if len(needed) > 0 {
		return columns, needed
	}
	if len(layouts) > 1 && len(toRegrid(slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return r == nil || r.Failure != "" }), nil)) > 0 {
		return columns, nil // no point of a curve is required of a run on another grid
	}
	return columns, columns
}

func (s *session) assemble() *Results {
	results := regrid(s.ledger.lookUp(s.plan.Keys), s.Setup.Needed, s.AtNeeded).assemble(s.replicates())
	results.Simulator = s.identity.Name
	return results
}

// assemble averages each point's replicates, which are consecutive.
func (g regridded) assemble(replicates int) *Results {
	records := g.records
	columns, required := chooseColumns(records, g.needed)
	results := &Results{Observables: columns}
	if len(columns) == 0 {
		return results
	}
	if bias := lists.Map(columns, func(name string) float64 { return g.bias[name] }); slices.Max(bias) > 0 {
		results.Interpolation = bias
	}
	points := len(records) / replicates
	results.Values = mat.NewDense(points, len(columns), nil)
	errs := mat.NewDense(points, len(columns), nil)
	if replicates > 1 {
		results.Replicates = mat.NewDense(len(records), len(columns), slices.Repeat([]float64{math.NaN()}, len(records)*len(columns)))
	}
	var (
		good             []*record
		places           [][]int
		values, declared []float64
	)
	for i := range points {
		good = good[:0]
		for _, r := range records[i*replicates : (i+1)*replicates] {
			if defect := r.defect(required); defect != "" {
				results.Failures = append(results.Failures, Failure{Point: i, Reason: defect})
			} else {
				good = append(good, r)
			}
		}
		if r := records[i*replicates]; len(good) == 0 && r.Failure == "" && !slices.Contains(r.layout.places(required), absent) {
			good = append(good, r) // its NaN marks it, and the rest may serve other data
		}
		places = places[:0]
		for _, r := range good {
			places = append(places, r.layout.places(columns))
		}
		for j := range columns {
			values, declared = values[:0], declared[:0]
			for replicate, r := range good {
				if k := places[replicate][j]; k != absent {
					values = append(values, r.Values[k])
					if replicates > 1 {
						results.Replicates.Set(i*replicates+replicate, j, r.Values[k])
					}
					if r.Errors != nil && !math.IsNaN(r.Errors[k]) {
						declared = append(declared, r.Errors[k])
					}
				}
			}
			mean, sd := average(values, declared)
			results.Values.Set(i, j, mean)
			errs.Set(i, j, sd)
			if !math.IsNaN(sd) {
				results.Errors = errs
			}
		}
	}
	return results
}

// average returns the mean of n values and its error: √(Σeᵢ²)/n if each declared
// a positive error eᵢ, since a few replicates measure their scatter s poorly, and
// s/√n otherwise. A single run's error is passed on as it is.
func average(values, declared []float64) (mean, sd float64) {
	n := float64(len(values))
	switch {
	case len(values) == 0:
		return math.NaN(), math.NaN()
	case len(values) == 1 && len(declared) == 1:
		return values[0], declared[0]
	case len(values) == 1:
		return values[0], math.NaN()
	case slices.Min(values) == slices.Max(values) && len(declared) == 0:
		return values[0], math.NaN() // not noisy; rounding must not make it seem so
	}
	mean, scatter := stat.MeanStdDev(values, nil)
	if len(declared) < len(values) || slices.Min(declared) <= 0 {
		return mean, scatter / math.Sqrt(n)
	}
	for _, e := range declared {
		sd = math.Hypot(sd, e)
	}
	return mean, sd / n
}

// describe gives the point and the seed, enough to make the run by hand.
func (r *record) describe() string {
	var text strings.Builder
	for j, name := range r.layout.Parameters {
		fmt.Fprintf(&text, "%s=%v ", name, r.Point[j])
	}
	return fmt.Sprintf("%sseed=%d", &text, r.Seed)
}

// writeFailures copies the logs of the failed runs from the journal, where they
// stay, into one text file.
func (s *session) writeFailures() error {
	records := s.ledger.lookUp(s.plan.Keys)
	_, required := chooseColumns(records, s.Setup.Needed)
	var text bytes.Buffer
	for i, r := range records {
		if r == nil {
			continue
		}
		if defect := r.defect(required); defect != "" {
			fmt.Fprintf(&text, "=== point %d: %s\n=== %s\n%s\n", i/s.replicates(), r.describe(), defect, r.Log)
		}
	}
	path := file(s.Dir, s.Name, ".failures")
	if text.Len() > 0 {
		return renameio.WriteFile(path, text.Bytes(), 0o666, renameio.WithTempDir(s.Dir))
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
