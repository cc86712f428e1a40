package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
)

// Model is a trained emulator. It is safe for concurrent use.
type Model struct {
	reduction *Reduction
	options   Options
	info      Info

	inputs     *inputs
	x          *mat.Dense // the inputs of the runs
	components []*trained
	processes  gp.Set
	basis      Basis
	// droppedVariance is the diagonal of the dropped covariance.
	droppedVariance []float64
}

var _ Emulator = (*Model)(nil)

func newModel(r *Reduction, in *inputs, x *mat.Dense, o Options, info Info, components []*trained) *Model {
	m := &Model{reduction: r, options: o, info: info, inputs: in, x: x, components: components}
	var kept []int
	for _, t := range components {
		kept, m.processes = append(kept, t.Index), append(m.processes, t.process)
	}
	m.basis = Basis{
		Observables: r.about.Observables, Transforms: r.about.Transforms,
		Centre: r.columns.RawRowView(centreRow), Vectors: rowsOf(r.vectors, kept),
		Low: r.columns.RawRowView(lowRow), High: r.columns.RawRowView(highRow),
	}
	m.basis.Dropped, m.basis.Residual = r.dropped(kept)
	floats.Scale(info.DroppedInflation, m.basis.Residual)
	if m.basis.Dropped != nil {
		m.basis.Dropped.Scale(math.Sqrt(info.DroppedInflation), m.basis.Dropped)
	}
	m.droppedVariance = slices.Clone(m.basis.Residual)
	for c := 0; m.basis.Dropped != nil && c < m.basis.Dropped.RawMatrix().Rows; c++ {
		for j, v := range m.basis.Dropped.RawRowView(c) {
			m.droppedVariance[j] += v * v
		}
	}
	return m
}

// Info says what the model was made from, and what was chosen.
func (m *Model) Info() Info { return m.info }

// Space implements [Emulator].
func (m *Model) Space() design.Space { return m.inputs.space }

// Basis implements [Emulator].
func (m *Model) Basis() *Basis { return &m.basis }

// Components implements [Emulator].
func (m *Model) Components(dst Moments, unit *mat.Dense) {
	m.inputs.through(m.processes.Predict, len(m.processes), dst, unit)
	n, d := unit.Dims()
	for i := range n {
		for c, t := range m.components {
			if dst.Variance != nil {
				dst.Variance.RawRowView(i)[c] *= t.Inflation
			}
			if dst.VarianceGrad != nil {
				floats.Scale(t.Inflation, dst.VarianceGrad.RawRowView(i)[c*d:][:d])
			}
		}
	}
}

// Sketch implements [Emulator].
func (m *Model) Sketch(dst Moments, unit *mat.Dense) {
	m.inputs.through(m.processes.Sketch, len(m.processes), dst, unit)
}

// ComponentCovariance returns the covariance of component c between the points,
// given in unit coordinates, that further runs could remove. runNoise is the
// variance of one such run: unexplained scatter plus the median declared noise.
func (m *Model) ComponentCovariance(c int, unit *mat.Dense) (covariance *mat.Dense, runNoise float64) {
	t := m.components[c]
	covariance, runNoise = t.process.Covariance(m.inputs.of(unit)), t.Noise
	if declared := m.reduction.scoreNoise; declared != nil {
		runNoise += quantile(0.5, mat.Col(nil, t.Index, declared))
	}
	covariance.Scale(t.Inflation, covariance)
	return covariance, runNoise * t.Inflation
}
