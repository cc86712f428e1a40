package likelihood

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/internal/covariance"
)

// sharedEmulated is a [marginal] under an emulator. Its residual is a sum of
// the vectors, with coefficients u, so every product with it is in the table.
type sharedEmulated struct {
	*marginal
	curvature curvature
	variance  []float64 // replaces each point's, if set
}

// Emulated returns the density of data with these errors under an emulator. Typical is their whole covariance at typical sizes.
func (s Shared) Emulated(d Observed, b Basis, typical covariance.Matrix) Density {
	l, curved := &b.Tangent, b.curved()
	return &sharedEmulated{marginal: newMarginal(s, l.extended(d, curved), len(l.Vectors)-l.Certain, l.Dropped), curvature: newCurvature(d, b, typical)}
}

func (e *sharedEmulated) LogDensity(p *Point, weight float64) float64 {
	return e.curvature.logDensity(p, weight, e)
}

func (e *sharedEmulated) evaluate(p *Point, z []float64, weight float64) (value float64, dz []float64) {
	shares, sum := e.interpolate(p)
	if shares == nil {
		return math.Inf(-1), nil
	}
	n := len(e.vectors)
	u, image, w := p.Take(n), p.Take(n), p.Take(e.weights)
	floats.ScaleTo(u[e.nodes:n-1], -1, z)
	u[n-1] = 1
	for i := range w {
		w[i] = floats.Dot(sum.products[i*n:][:n], u)
	}
	variance := p.Variance
	if e.variance != nil {
		variance = e.variance
	}
	value, inverse := e.integrate(p, w, sum.products, variance, weight)
	floats.Sub(u[:len(w)], w)
	for i := range image {
		image[i] = floats.Dot(sum.products[i*n:][:n], u)
	}
	value += sum.logNorm - floats.Dot(u, image)/2
	if inverse == nil {
		return value, nil
	}
	for i, coefficient := range u { // then ⟨inverse, products⟩ holds χ² too
		floats.AddScaled(inverse[i*n:][:n], coefficient, u)
	}
	for _, s := range shares {
		e.addRestGradient(p, s, 0, inverse, weight)
	}
	dz = image[e.nodes : n-1]
	contract(p, dz, weight)
	return value, dz
}

func (e sharedEmulated) Frozen(variance []float64) Density {
	e.variance = variance
	return &e
}

// sharedDirect is a [marginal] under a direct model.
type sharedDirect struct {
	*marginal
	outputs gaussian
}

// Direct returns the density of data with these errors, given a direct model's outputs
// and their own error. Columns gives each measurement's place among the outputs.
func (s Shared) Direct(d Observed, columns []int, own covariance.Matrix) Density {
	return &sharedDirect{newMarginal(s, nil, 0, own), gaussian{data: d, columns: columns}}
}

// solve returns Σ⁻¹r, and rᵀΣ⁻¹r under each table.
func (*sharedDirect) solve(p *Point, shares []share, r []float64) (solved, chi2 []float64) {
	solved, chi2, white := p.Take(len(r)), p.Take(len(shares)), p.Take(len(r))
	for i, s := range shares {
		copy(white, r)
		s.whitener.Apply(white, &p.Stack)
		chi2[i] = floats.Dot(white, white)
		s.whitener.ApplyTransposed(white, &p.Stack)
		floats.AddScaled(solved, s.weight, white)
	}
	return solved, chi2
}

func (d *sharedDirect) LogDensity(p *Point, weight float64) float64 {
	defer p.Release(p.Mark())
	shares, sum := d.interpolate(p)
	if shares == nil {
		return math.Inf(-1)
	}
	r, w := d.outputs.difference(p), p.Take(d.weights)
	solved, _ := d.solve(p, shares, r)
	rest := w
	for _, g := range d.Processes {
		g.ApplyTransposed(rest, solved, &p.Stack)
		rest = rest[g.Size():]
	}
	value, inverse := d.integrate(p, w, sum.products, nil, weight)
	for _, g := range d.Processes {
		g.Apply(r, -1, w, &p.Stack)
		w = w[g.Size():]
	}
	solved, chi2 := d.solve(p, shares, r)
	if inverse != nil {
		d.outputs.addGradient(p, solved, weight)
		for i, s := range shares {
			d.addRestGradient(p, s, chi2[i], inverse, weight)
		}
	}
	return value + sum.logNorm - floats.Dot(r, solved)/2
}

func (d *sharedDirect) Frozen([]float64) Density { return d }
