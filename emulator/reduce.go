package emulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/pca"
)

// Reduction is the runs expressed in components, ready for [Train].
type Reduction struct {
	about reductionHeader
	arrays
}

// reductionHeader is the part of a reduction that is not a table of numbers.
type reductionHeader struct {
	Observables []string    `json:"observables"`
	Transforms  []Transform `json:"transforms"`
	Overruled   []int       `json:"overruled,omitempty"` // as in the screening
	Used        []int       `json:"used"`                // the runs that the rows of the scores stand for
	Info        Info        `json:"info"`
	// Replicates is the harmonic mean of the numbers of runs that the rows average, or 0 without any.
	Replicates float64 `json:"replicates,omitempty"`
}

// arrays are the tables of a reduction, in transformed units unless noted.
type arrays struct {
	// columns has a row of m values for each of the constants below.
	columns *mat.Dense
	// The candidates for emulation: r × m vectors, their n × r scores, and the
	// scores' declared noise variances or nil.
	vectors, scores, scoreNoise *mat.Dense
	// rest is the factor of the covariance, less declared noise, of all that
	// the candidates leave out, or nil.
	rest *mat.Dense
	// noiseFactor is the factor of the noise's mean covariance, if replicates show it.
	noiseFactor *mat.Dense
	// design has the unit coordinates of all the runs, whether used or not.
	design *mat.Dense
	// keptSpread is a row like spreadRow, without the outliers. It is nil if there are none.
	keptSpread *mat.Dense
}

// The rows of arrays.columns.
const (
	centreRow   = iota
	residualRow // the variance that vectors and rest leave out, less declared noise
	scaleRow    // the unit in which the observable entered the decomposition
	noiseRow    // the mean declared noise variance
	lowRow      // these two are in the observable's own units, without the outliers
	highRow
	spreadRow // in its own units, over all usable runs
	columnRows
)

// Reduce is [Screen], [Screening.Veto] and [Screening.Reduce] in one call, which cannot be cancelled.
func Reduce(runs Runs, o Options, transformable []bool) (*Reduction, error) {
	return reduce(context.Background(), runs, o, transformable)
}

func reduce(ctx context.Context, runs Runs, o Options, transformable []bool) (*Reduction, error) {
	if transformable != nil && len(transformable) != len(runs.Observables) {
		return nil, fmt.Errorf("emulator: transformable has %d entries for %d observables", len(transformable), len(runs.Observables))
	}
	s, err := Screen(ctx, runs, o)
	if err != nil {
		return nil, err
	}
	return s.Veto(transformable).Reduce(ctx, runs, o)
}

// Reduce finds the components of the transformed runs, without the outliers.
// The runs and the options must be those that were screened.
func (s Screening) Reduce(ctx context.Context, runs Runs, o Options) (*Reduction, error) {
	t, err := newTrainingSet(runs, o)
	if err != nil {
		return nil, err
	}
	if o = o.filled(); len(s.Transforms) != len(runs.Observables) || !o.textbook() && len(s.Shared.Lengths) != t.x.RawMatrix().Cols {
		return nil, errors.New("emulator: the screening is of other runs or options")
	}
	r := &Reduction{arrays: arrays{columns: mat.NewDense(columnRows, len(runs.Observables), nil), design: runs.Space.ToUnit(runs.X)}}
	r.columns.SetRow(spreadRow, spreads(t.y))
	if t.drop(s.Outliers); len(s.Outliers) > 0 {
		r.keptSpread = mat.NewDense(1, len(runs.Observables), spreads(t.y))
	}
	t.noteConstants(runs.Observables)
	// A datum that only an outlier comes near must count as outside the runs.
	r.columns.SetRow(lowRow, perColumn(t.y, func(_ int, column []float64) float64 { return floats.Min(column) }))
	r.columns.SetRow(highRow, perColumn(t.y, func(_ int, column []float64) float64 { return floats.Max(column) }))
	t.info.Runs, t.info.ThresholdRuns = len(t.runs), s.BeyondThreshold
	t.info.choose("transform: %s", tally(lists.Map(s.Transforms, Transform.String)))
	r.about = reductionHeader{Observables: runs.Observables, Transforms: s.Transforms, Overruled: s.Overruled, Used: t.runs, Info: t.info}

	values, valueErrors := transformed(s.Transforms, t.y, t.errors)
	var d *pca.Decomposition
	if o.textbook() {
		d, err = pca.Decompose(values, nil)
	} else {
		var shared *sharedGP
		if shared, err = newSharedGP(ctx, t.x, s.Shared); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(s.Transforms, func(t Transform) bool { return t != Identity }) {
			decoupleErrors(shared, s.Transforms, t.y, values, valueErrors)
		}
		if count := shrinkNoisyValues(shared, values, valueErrors); count > 0 {
			r.about.Info.choose("%d values with unusually large errors were down-weighted", count)
		}
		d, err = r.decomposeWeighted(shared, values, o)
	}
	if errors.Is(err, pca.ErrNoVariation) {
		return nil, fault.Setting("runs", "every observable has the same value in all runs").WithFix("Check that the simulator reads its parameters.")
	} else if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	r.adopt(d, valueErrors, o)
	r.useReplicates(runs.averaged(o))
	return r, nil
}

// Info returns what is known of the emulator before training.
func (r *Reduction) Info() Info { return r.about.Info }

// emptyBasis returns the parts of a basis that describe the observables.
func (r *Reduction) emptyBasis() Basis {
	return Basis{
		Observables: r.about.Observables, Transforms: r.about.Transforms,
		Low: r.columns.RawRowView(lowRow), High: r.columns.RawRowView(highRow),
	}
}
