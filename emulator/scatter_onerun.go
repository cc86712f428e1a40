package emulator

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

const (
	// The experiments and the cells share about scatterComponents, since a likelihood costs
	// their number times the square of their rank. Each cell should get cellRank of them.
	scatterComponents, cellRank = 192, 12
	mostScatterCells            = 8
	// MaxExperiments is the most experiments that can each be one run.
	MaxExperiments = 500
)

// OneRun is the emulator of single runs of a stochastic simulator, at some requests. It
// has the components of the mean, and then those of the scatter, whose means are zero.
//
// The rows at one setting of the controls are one experiment, and so one run. A row that
// repeats another belongs to a further experiment. Experiments scatter independently.
type OneRun struct {
	// Mean is the [View] of the simulator's mean, without any scatter in its variances.
	Mean  Emulator
	basis Basis
	field *scatterField
	// parameters are the columns of the model's points that the requests do not set,
	// and settings has each experiment's point with the other columns filled in.
	parameters []int
	settings   [][]float64
	// sources has the experiment and the cell of each component of the scatter.
	sources []scatterSource
}

type scatterSource struct{ experiment, cell int }

// ViewOneRun is [View] for data that are single runs. The model must have been
// trained on replicates, or with [Options.OneRun].
func ViewOneRun(m *Model, r Requests) (*OneRun, error) {
	if m.scatter == nil {
		return nil, fault.Setting("data.of", "the emulator was trained without the simulator's scatter").
			WithFix("Set `of: one-run` in the workflow that trains it too, or give it replicates.")
	}
	mean, err := View(m.withoutScatter(), r)
	if err != nil {
		return nil, err
	}
	o := &OneRun{Mean: mean, basis: *mean.Basis()}
	experiments := o.divide(m.Space(), r)
	if len(experiments) > MaxExperiments {
		return nil, fault.Setting("data.of", "the data are %d runs, and the limit is %d", len(experiments), MaxExperiments).
			WithFix("Average the repeated measurements, and write `of: mean`.")
	}
	wanted := len(experiments) * min(cellRank, len(r.Outputs)/len(experiments))
	cells := max(1, min(scatterComponents/wanted, mostScatterCells))
	if len(m.basis.Observables) == 1 { // there is a size, and no shape
		cells = 1
	}
	if o.field, err = m.scatter.field(cells); err != nil {
		return nil, err
	}
	o.addScatter(m, r, experiments)
	return o, nil
}

// divide sets the parameters and the settings, and returns the rows of each experiment.
func (o *OneRun) divide(space design.Space, r Requests) (experiments [][]int) {
	o.parameters = lists.Map(o.Space().Names(), func(name string) int { return slices.Index(space.Names(), name) })
	type request struct {
		output  string
		setting int
	}
	_, settings := r.Settings()
	earlier, place := map[request]int{}, map[[2]int]int{}
	for i, setting := range settings {
		experiment := [2]int{setting, earlier[request{r.Outputs[i], setting}]}
		earlier[request{r.Outputs[i], setting}]++
		if _, seen := place[experiment]; !seen {
			point := make([]float64, len(space))
			for _, c := range r.Controls {
				j := slices.Index(space.Names(), c.Name)
				point[j] = space[j].ToUnit(c.Values[i])
			}
			place[experiment], experiments, o.settings = len(experiments), append(experiments, nil), append(o.settings, point)
		}
		experiments[place[experiment]] = append(experiments[place[experiment]], i)
	}
	return experiments
}

// addScatter completes the basis. What a cell's vectors leave out joins ε, at its average over the runs' parameters.
func (o *OneRun) addScatter(m *Model, r Requests, experiments [][]int) {
	b := &o.basis
	stencils, _ := curve.Lookup(r.Outputs, m.basis.Observables) // View has checked them
	place := lists.Places(b.Observables)
	columns := lists.Map(r.Names(), func(name string) int { return place[name] })
	vectors := linalg.RowViews(b.Vectors)
	b.ScatterResidual, b.Low, b.High = make([]float64, len(b.Centre)), slices.Clone(b.Low), slices.Clone(b.High)
	for i, s := range stencils {
		b.Low[columns[i]] = floats.Min(lists.Pick(m.scatter.extremes.RawRowView(0), s.Places))
		b.High[columns[i]] = floats.Max(lists.Pick(m.scatter.extremes.RawRowView(1), s.Places))
	}
	probes := linalg.PickColumns(numeric.Thin(m.scatter.points, errorProbes), o.parameters)
	rank := max(2, scatterComponents/(len(experiments)*len(o.field.cells)))
	for e, rows := range experiments {
		weights, _ := o.field.weights(o.placed(probes, o.settings[e:e+1]), false)
		typical := linalg.ColumnMeans(weights)
		for k, cell := range o.field.cells {
			// Between grid points the sd is interpolated, since interpolating the runs would smooth their scatter away.
			sd := lists.Map(cell.variances, math.Sqrt)
			variances := lists.Map(rows, func(i int) float64 { return math.Pow(stencils[i].Value(sd), 2) })
			deviations := mat.NewDense(linalg.Rows(cell.deviations), len(rows), nil)
			deviations.Apply(func(a, i int, _ float64) float64 { return stencils[rows[i]].Value(cell.deviations.RawRowView(a)) }, deviations)
			own, diagonal := factorScatter(variances, deviations, rank)
			for _, short := range own {
				vector := make([]float64, len(b.Centre))
				for a, i := range rows {
					vector[columns[i]] = short[a]
				}
				vectors, o.sources = append(vectors, vector), append(o.sources, scatterSource{e, k})
			}
			for a, i := range rows {
				b.ScatterResidual[columns[i]] += typical[k] * max(0, diagonal[a])
			}
		}
	}
	b.Vectors, b.Certain, b.Scatter = linalg.Stack(vectors), 0, len(o.sources)
	b.Residual = floats.AddTo(make([]float64, len(b.Centre)), b.Residual, b.ScatterResidual)
}

// placed returns each point at each of the settings, as points of the model.
func (o *OneRun) placed(unit *mat.Dense, settings [][]float64) *mat.Dense {
	points := mat.NewDense(linalg.Rows(unit)*len(settings), len(settings[0]), nil)
	for i := range linalg.Rows(points) {
		points.SetRow(i, settings[i%len(settings)])
		for a, j := range o.parameters {
			points.Set(i, j, unit.At(i/len(settings), a))
		}
	}
	return points
}

// Space implements [Emulator].
func (o *OneRun) Space() design.Space { return o.Mean.Space() }

// Basis implements [Emulator].
func (o *OneRun) Basis() *Basis { return &o.basis }

// Sketch implements [Emulator].
func (o *OneRun) Sketch(dst Moments, unit *mat.Dense) { o.ofMean(o.Mean.Sketch, dst, unit) }

// Components implements [Emulator].
func (o *OneRun) Components(dst Moments, unit *mat.Dense) {
	if o.ofMean(o.Mean.Components, dst, unit); dst.Variance == nil && dst.VarianceGrad == nil {
		return
	}
	weights, slopes := o.field.weights(o.placed(unit, o.settings), dst.VarianceGrad != nil)
	first, d, width := linalg.Rows(o.Mean.Basis().Vectors), len(o.parameters), len(o.settings[0])
	for i := range linalg.Rows(unit) {
		for c, s := range o.sources {
			row := i*len(o.settings) + s.experiment
			variance := weights.At(row, s.cell)
			if dst.Variance != nil {
				dst.Variance.Set(i, first+c, variance)
			}
			for a := 0; slopes != nil && a < d; a++ {
				dst.VarianceGrad.Set(i, (first+c)*d+a, variance*slopes.At(row, s.cell*width+o.parameters[a]))
			}
		}
	}
}

// ofMean has predict fill the components of the mean, and clears the others.
func (o *OneRun) ofMean(predict func(Moments, *mat.Dense), dst Moments, unit *mat.Dense) {
	n, d := unit.Dims()
	k := linalg.Rows(o.Mean.Basis().Vectors)
	leading := func(m *mat.Dense, columns int) *mat.Dense {
		if m == nil {
			return nil
		}
		m.Zero()
		return linalg.View(m, 0, n, 0, columns)
	}
	predict(Moments{Mean: leading(dst.Mean, k), Variance: leading(dst.Variance, k), MeanGrad: leading(dst.MeanGrad, k*d), VarianceGrad: leading(dst.VarianceGrad, k*d)}, unit)
}

// ScatterVariances returns the variance that the scatter gives each transformed observable, on average over rows of unit coordinates.
func (o *OneRun) ScatterVariances(unit *mat.Dense) []float64 {
	variances := slices.Clone(o.basis.ScatterResidual)
	o.eachScatter(unit, func(vector []float64, variance float64) {
		for j, v := range vector {
			variances[j] += variance * v * v
		}
	})
	return variances
}

// DrawScatter returns a draw of the scatter of the transformed observables, at a point in unit coordinates.
func (o *OneRun) DrawScatter(unit []float64, random *rand.Rand) []float64 {
	draw := lists.Map(o.basis.ScatterResidual, func(v float64) float64 { return math.Sqrt(v) * random.NormFloat64() })
	o.eachScatter(mat.NewDense(1, len(unit), unit), func(vector []float64, variance float64) {
		floats.AddScaled(draw, math.Sqrt(variance)*random.NormFloat64(), vector)
	})
	return draw
}

// eachScatter visits the scatter's components, with their mean variances over some points.
func (o *OneRun) eachScatter(unit *mat.Dense, visit func(vector []float64, variance float64)) {
	k := linalg.Rows(o.basis.Vectors)
	variances := mat.NewDense(linalg.Rows(unit), k, nil)
	o.Components(Moments{Variance: variances}, unit)
	for c, variance := range linalg.ColumnMeans(variances) {
		if c >= k-o.basis.Scatter {
			visit(o.basis.Vectors.RawRowView(c), variance)
		}
	}
}
