package mixture

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// A Gaussian is a mean and a covariance L Lᵀ. As a preconditioner it defines the
// whitened coordinates y = L⁻¹(z − Mean), in which the target is near a unit normal.
type Gaussian struct {
	Mean   []float64
	Factor []float64 // the rows of L, up to the diagonal
	LogDet float64   // of L
}

// NewGaussian returns nil if the covariance is not positive definite.
func NewGaussian(mean []float64, covariance *mat.SymDense) *Gaussian {
	var cholesky mat.Cholesky
	if !cholesky.Factorize(covariance) || !numeric.Finite(cholesky.LogDet()) {
		return nil
	}
	g, upper := &Gaussian{Mean: mean, LogDet: cholesky.LogDet() / 2}, cholesky.RawU()
	for i := range mean {
		for j := range i + 1 {
			g.Factor = append(g.Factor, upper.At(j, i))
		}
	}
	return g
}

func (g *Gaussian) row(i int) []float64 { return g.Factor[i*(i+1)/2:][:i+1] }

// SD is that of coordinate j.
func (g *Gaussian) SD(j int) float64 { return floats.Norm(g.row(j), 2) }

// ConditionalSD is the sd of coordinate j given those before it.
func (g *Gaussian) ConditionalSD(j int) float64 { return g.row(j)[j] }

// LogVolume is the logarithm of the integral of the Gaussian, scaled to a peak of 1.
func (g *Gaussian) LogVolume() float64 { return g.LogDet + float64(len(g.Mean))*numeric.LogSqrt2Pi }

// Lower returns L as a matrix.
func (g *Gaussian) Lower() *mat.Dense {
	l := mat.NewDense(len(g.Mean), len(g.Mean), nil)
	for i := range g.Mean {
		copy(l.RawRowView(i), g.row(i))
	}
	return l
}

// SquaredDistance stores L⁻¹(z − origin) in y, and returns |y|²: the squared Mahalanobis distance.
func (g *Gaussian) SquaredDistance(y, z, origin []float64) (squared float64) {
	for i := range y {
		row := g.row(i)
		y[i] = (z[i] - origin[i] - linalg.Dot(row[:i], y)) / row[i]
		squared += y[i] * y[i]
	}
	return squared
}

// Whiten stores L⁻¹(z − Mean) in y, and returns |y|².
func (g *Gaussian) Whiten(y, z []float64) float64 { return g.SquaredDistance(y, z, g.Mean) }

// Displace stores origin + L y in z.
func (g *Gaussian) Displace(z, origin, y []float64) {
	for i := range z {
		z[i] = origin[i] + linalg.Dot(g.row(i), y)
	}
}

// Unwhiten stores Mean + L y in z.
func (g *Gaussian) Unwhiten(z, y []float64) { g.Displace(z, g.Mean, y) }

// AddGradient turns a gradient along z into one along y, Lᵀ grad, and adds that to dst.
func (g *Gaussian) AddGradient(dst, grad []float64) {
	for i, slope := range grad {
		linalg.AddScaled(dst, slope, g.row(i))
	}
}

// NewtonUpdate returns the Gaussian that has the given precision in g's whitened
// coordinates, with its mean moved by a Newton step for the given gradient. The
// precision is made symmetric, and its eigenvalues are raised to at least the floor.
func (g *Gaussian) NewtonUpdate(precision *mat.Dense, gradient []float64, floor float64) *Gaussian {
	dim := len(g.Mean)
	symmetric := mat.NewSymDense(dim, nil)
	for i := range dim {
		for j := range i + 1 {
			symmetric.SetSym(i, j, (precision.At(i, j)+precision.At(j, i))/2)
		}
	}
	var eigen mat.EigenSym
	if !numeric.Finite(mat.Sum(symmetric)+floats.Sum(gradient)) || !eigen.Factorize(symmetric, true) {
		return g
	}
	var axes, root mat.Dense
	eigen.VectorsTo(&axes)
	values := eigen.Values(nil)
	axes.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(max(values[j], floor)) }, &axes)
	root.Mul(g.Lower(), &axes)
	var covariance mat.SymDense
	covariance.SymOuterK(1, &root)
	var half, shift mat.VecDense
	half.MulVec(axes.T(), mat.NewVecDense(dim, gradient))
	shift.MulVec(&root, &half)
	if next := NewGaussian(floats.AddTo(make([]float64, dim), g.Mean, shift.RawVector().Data), &covariance); next != nil {
		return next
	}
	return g
}
