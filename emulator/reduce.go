package emulator

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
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
	Used        []int       `json:"used"` // the runs that the rows of the scores stand for
	Info        Info        `json:"info"`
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
}

// The rows of arrays.columns.
const (
	centreRow   = iota
	residualRow // the variance that vectors and rest leave out, less declared noise
	scaleRow    // the unit in which the observable entered the decomposition
	noiseRow    // the mean declared noise variance
	lowRow      // these two are in the observable's own units, over the runs that are not wild
	highRow
	spreadRow // in its own units, over all usable runs
	columnRows
)

// Reduce leaves out failed, copied and wild runs, transforms the observables and finds
// their components. Where transformable is not nil, `transform: auto` touches
// only the observables that it marks; see [Transformable].
func Reduce(runs Runs, o Options, transformable []bool) (*Reduction, error) {
	r, table, err := clean(runs, o, transformable)
	if err != nil {
		return nil, err
	}
	if o = o.filled(); o.textbook() {
		err = r.decomposeStandardised(table.values, table.errors, o)
	} else {
		err = r.decomposeWeighted(table, o)
	}
	if errors.Is(err, pca.ErrNoVariation) {
		return nil, fault.Setting("runs", "every observable has the same value in all runs").WithFix("Check that the simulator reads its parameters.")
	}
	r.about.Info.Runs = len(r.about.Used)
	return r, err
}

// PreferredTransforms returns the transforms that [Reduce] takes when all
// observables are transformable. Where one is [Identity], the data have no say.
func PreferredTransforms(runs Runs, o Options) ([]Transform, error) {
	r, _, err := clean(runs, o, nil)
	if err != nil {
		return nil, err
	}
	return r.about.Transforms, nil
}

// Info returns what is known of the emulator before training.
func (r *Reduction) Info() Info { return r.about.Info }
