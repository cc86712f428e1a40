package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Runs are a simulator's results. A run with any output that is not finite, or beyond ±10¹⁵⁰, has failed.
type Runs struct {
	Space       design.Space
	Observables []string
	X           *mat.Dense // n × d, parameter values; they may lie outside Space
	Y           *mat.Dense // n × m
	Errors      *mat.Dense // n × m statistical errors, or nil
	// Replicates is nil, or has for each row the single runs whose mean it is, as rows of m values, or nil.
	// Runs without Errors may instead repeat their points.
	Replicates []*mat.Dense
	// Curves names the curves whose points share one transform, so that a [View] can interpolate them.
	Curves []string
	// Points puts observables with plain names on curves, as in "v_07": "v[1.5]". It may be nil. See [CurvePoints].
	Points map[string]string
}

// check refuses tables whose shapes do not match the names or one another.
func (r Runs) check() error {
	if r.X == nil || r.Y == nil {
		return fault.Setting("runs", "there are no runs")
	}
	n, d := r.X.Dims()
	fits := func(m *mat.Dense) bool {
		return m == nil || linalg.Rows(m) == n && m.RawMatrix().Cols == len(r.Observables)
	}
	if d != len(r.Space) || !fits(r.Y) || !fits(r.Errors) || r.Replicates != nil && (len(r.Replicates) != n || r.Errors == nil) ||
		slices.ContainsFunc(r.Replicates, func(m *mat.Dense) bool { return m != nil && m.RawMatrix().Cols != len(r.Observables) }) {
		return fault.Setting("runs", "the tables do not hold %d runs of %d parameters and %d observables", n, len(r.Space), len(r.Observables)).
			WithFix("Give X a column for each range of Space, and Y and Errors one for each of Observables. Replicates need Errors.")
	}
	return nil
}

// split returns the indices of the runs that are usable and of those that failed.
func (r Runs) split() (usable, failed []int) {
	unit := r.Space.ToUnit(r.X)
	for i := range linalg.Rows(unit) {
		if slices.ContainsFunc(r.Y.RawRowView(i), unusable) || slices.ContainsFunc(unit.RawRowView(i), numeric.NotFinite) {
			failed = append(failed, i)
		} else {
			usable = append(usable, i)
		}
	}
	return usable, failed
}

// maxValue is about the largest number whose square can be summed over the runs.
const maxValue = 1e150

func unusable(y float64) bool { return !(math.Abs(y) <= maxValue) }

// having names the observables that have such a value in some run.
func (r Runs) having(such func(y float64) bool) (names []string) {
	for j, found := range perColumn(r.Y, func(_ int, column []float64) bool { return slices.ContainsFunc(column, such) }) {
		if found {
			names = append(names, r.Observables[j])
		}
	}
	return names
}

// withoutCopies returns the rows less those that repeat a point at which all
// runs have the same outputs. A copy adds nothing, and cross-validation would
// predict it from its twin and call the emulator exact. Where a point's runs
// differ they all stay, since each is a draw of its noise.
func (r Runs) withoutCopies(rows []int) []int {
	var kept []int
	for _, group := range r.byPoint(rows) {
		if !slices.ContainsFunc(group, func(i int) bool { return !slices.Equal(r.Y.RawRowView(i), r.Y.RawRowView(group[0])) }) {
			group = group[:1]
		}
		kept = append(kept, group...)
	}
	slices.Sort(kept)
	return kept
}

func (r Runs) subset(rows []int) Runs {
	r.X, r.Y, r.Errors = linalg.PickRows(r.X, rows), linalg.PickRows(r.Y, rows), linalg.PickRows(r.Errors, rows)
	r.Replicates = lists.Pick(r.Replicates, rows)
	return r
}

// columns returns the runs with exactly these parameters and observables, found
// by name. It lists the missing ones, whose columns are NaN.
func (r Runs) columns(space design.Space, observables []string) (joined Runs, missing []string) {
	x, parameters := columnsNamed(r.X, r.Space.Names(), space.Names())
	y, outputs := columnsNamed(r.Y, r.Observables, observables)
	errors, _ := columnsNamed(r.Errors, r.Observables, observables)
	if r.Replicates != nil {
		r.Replicates = lists.Map(r.Replicates, func(m *mat.Dense) *mat.Dense {
			picked, _ := columnsNamed(m, r.Observables, observables)
			return picked
		})
	}
	r.Space, r.Observables, r.X, r.Y, r.Errors = space, observables, x, y, errors
	return r, append(parameters, outputs...)
}

func columnsNamed(m *mat.Dense, names, wanted []string) (picked *mat.Dense, missing []string) {
	if m == nil || slices.Equal(names, wanted) {
		return m, nil
	}
	places, n := lists.Places(names), linalg.Rows(m)
	picked = mat.NewDense(n, len(wanted), nil)
	for to, name := range wanted {
		if from, found := places[name]; found {
			picked.SetCol(to, mat.Col(nil, from, m))
		} else {
			picked.SetCol(to, slices.Repeat([]float64{math.NaN()}, n))
			missing = append(missing, name)
		}
	}
	return picked, missing
}

// repairErrors replaces each error that is zero, negative or missing by the
// median of its observable's other errors, since no run is exact for lack of an
// error. Where there are none it stores zero, which leaves all scatter to the
// fitted noise. It returns how many errors were unusable.
func repairErrors(errors *mat.Dense) (repaired int) {
	bad := func(e float64) bool { return !(e > 0) || unusable(e) }
	n, m := errors.Dims()
	column := make([]float64, n)
	for j := range m {
		good := slices.DeleteFunc(mat.Col(column, j, errors), bad)
		if len(good) == n {
			continue
		}
		repaired += n - len(good)
		typical := 0.0
		if len(good) > 0 {
			typical = numeric.Median(good)
		}
		for i := range n {
			if bad(errors.At(i, j)) {
				errors.Set(i, j, typical)
			}
		}
	}
	return repaired
}
