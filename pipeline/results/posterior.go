package results

import (
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/store"
)

// The files of the posterior.
var (
	PosteriorFile = store.TableCodec("posterior.arrow", drawsTable, decodeDraws).WithCache()
	ChecksFile    = store.JSONCodec[*Checks]("checks.json")
	// DependenceFile is absent where [calibrate.Posterior.Dependence] is nil.
	DependenceFile = store.JSONCodec[*calibrate.Dependence]("dependence.json")
	PredictiveFile = rowsCodec[calibrate.ObservableFit]("predictive.arrow", "observable")
	DerivedFile    = store.TableCodec("derived.arrow", derivedTable, decodeDerived)
	// CurvesFile repeats the curves of [ChecksFile] as a table, for other programs.
	CurvesFile = rowsCodec[CurvePoint]("curves.arrow", "curve")
)

// Draws are equally weighted draws from the posterior, in parameter values.
type Draws struct {
	// Names belong to the columns: the free parameters, then the nuisances.
	Names []string
	*sampler.Result
}

// Draws returns the posterior's draws.
func (f *Folder) Draws() (*Draws, error) { return Read(f, PosteriorFile) }

// indexColumns is the number of columns before the values in a table of draws.
const indexColumns = 2

// DrawsTable numbers the rows of m by chain and draw.
func DrawsTable(m Matrix, chains int) (t store.Table) {
	n, _ := m.Values.Dims()
	chain, draw := make([]int64, n), make([]int64, n)
	for i := range n {
		chain[i], draw[i] = int64(i/(n/chains)), int64(i%(n/chains))
	}
	t.Add("chain", chain)
	t.Add("draw", draw)
	t.AddMatrix(m.Names, m.Values)
	return t
}

func drawsTable(d *Draws) store.Table {
	t := DrawsTable(Matrix{d.Names, d.Draws}, d.Chains)
	t.Add("log_prior", d.LogPrior)
	t.Add("log_likelihood", d.LogLikelihood)
	return withHeader(t, d.Result)
}

// decodeDraws goes by the places of the columns, since a nuisance in a folder of format 1 may have the name of another.
func decodeDraws(t store.Table) (*Draws, error) {
	r, err := headerOf[sampler.Result](t)
	end := len(t.Columns) - 2
	r.Draws = t.Matrix(indexColumns, end-indexColumns)
	r.LogPrior, r.LogLikelihood = t.Columns[end].Values.([]float64), t.Columns[end+1].Values.([]float64)
	return &Draws{t.Names()[indexColumns:end], &r}, err
}

// DerivedDraws holds the derived quantities at each of the [Draws].
type DerivedDraws struct {
	Matrix
	Chains int
}

func derivedTable(d DerivedDraws) store.Table { return DrawsTable(d.Matrix, d.Chains) }

func decodeDerived(t store.Table) (DerivedDraws, error) {
	m := Matrix{t.Names()[indexColumns:], t.Matrix(indexColumns, len(t.Columns)-indexColumns)}
	return DerivedDraws{m, 1 + int(slices.Max(store.Values[int64](t, "chain")))}, nil
}

// Checks is what is concluded from the draws.
type Checks struct {
	Parameters []calibrate.Summary `json:"parameters"`
	// Ranges are those of the Parameters.
	Ranges  [][]float64     `json:"ranges"`
	Sampler *sampler.Result `json:"sampler"`
	// Fits lack their observables, which are in [PredictiveFile].
	Fits     []calibrate.Fit      `json:"fits"`
	Derived  []calibrate.Quantity `json:"derived"`
	Curves   []calibrate.Curve    `json:"curves"`
	Findings []calibrate.Finding  `json:"findings"`
}

// CurvePoint is a row of [CurvesFile].
type CurvePoint struct {
	Name      string         `json:"name"`
	Variable  string         `json:"variable"`
	X         float64        `json:"x"`
	Prior     calibrate.Band `json:"prior"`
	Posterior calibrate.Band `json:"posterior"`
}

// CurvePoints lists the points of one curve after those of another.
func CurvePoints(curves []calibrate.Curve) (points []CurvePoint) {
	for _, c := range curves {
		for i, x := range c.X {
			points = append(points, CurvePoint{c.Name, c.Variable, x, c.Prior[i], c.Posterior[i]})
		}
	}
	return points
}
