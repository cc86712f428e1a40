package emulator

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
)

// Model is a trained emulator of any family. It is safe for concurrent use.
type Model struct {
	family     family
	reduction  *Reduction
	options    Options
	info       Info
	validation func() Validation
	basis      Basis
	scatter    *scatter // nil if nothing is known of it
}

func newModel(f family, r *Reduction, o Options, info Info) *Model {
	return &Model{f, r, o, info, func() Validation { return Validation{} }, *f.Basis(), nil}
}

// Info says what the model was made from, and what was chosen.
func (m *Model) Info() Info { return m.info }

// Space implements [Emulator].
func (m *Model) Space() design.Space { return m.family.Space() }

// Basis implements [Emulator].
func (m *Model) Basis() *Basis { return &m.basis }

// Components implements [Emulator].
func (m *Model) Components(dst Moments, unit *mat.Dense) { m.family.Components(dst, unit) }

// Sketch implements [Emulator].
func (m *Model) Sketch(dst Moments, unit *mat.Dense) { m.family.Sketch(dst, unit) }

// ComponentCovariance returns the covariance of component c between the points,
// given in unit coordinates, that further runs could remove. runNoise is the
// variance of one such run: unexplained scatter plus the median declared noise.
func (m *Model) ComponentCovariance(c int, unit *mat.Dense) (covariance *mat.Dense, runNoise float64) {
	return m.family.covariance(c, unit)
}
