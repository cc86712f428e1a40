package process

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/scratch"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// Grid is a process at some rows of the data, δ = Φw. The vector w holds its values at
// every pair of a node in the controls and a node in x, so it has the covariance
// a² K_c ⊗ K_x. Φ interpolates, and multiplies each row by its scale. Where every
// distinct x and setting is a node, the process is exact. A grid is never modified.
//
// A point's coordinates are x and then the controls, each as a share of its span.
// Lengths come in the same order.
type Grid struct {
	rows        []int
	scale       []float64 // of every row of the data
	x, controls *axis
}

// The most nodes on each axis. A step inverts their correlations.
const mostX, mostSettings = 32, 48

// NewGrid places at most the given number of nodes, and divides them
// between the axes so that they leave the least variance.
func NewGrid(rows []int, points [][]float64, nodes int) *Grid {
	g := &Grid{
		rows:     rows,
		x:        newAxis(lists.Map(points, func(p []float64) []float64 { return p[:1] })),
		controls: newAxis(lists.Map(points, func(p []float64) []float64 { return p[1:] })),
	}
	inX, leftInX := g.x.candidates(min(nodes, mostX))
	settings, leftInSettings := g.controls.candidates(min(nodes, mostSettings))
	beside := func(n int) int { return min(nodes/n, len(settings)) }
	best := 1 + floats.MinIdx(lists.Generate(len(inX), func(i int) float64 { return leftInX[i] + leftInSettings[beside(i+1)-1] }))
	g.x.place(inX[:best])
	g.controls.place(settings[:beside(best)])
	return g
}

// Scaled returns the grid with a scale for each row of the data.
func (g Grid) Scaled(scale []float64) *Grid {
	g.scale = scale
	return &g
}

// Size returns the number of nodes.
func (g *Grid) Size() int { return len(g.x.nodes) * len(g.controls.nodes) }

// Apply adds weight × Φw to y.
func (g *Grid) Apply(y []float64, weight float64, w []float64, s *scratch.Stack) {
	defer s.Release(s.Mark())
	n := len(g.x.nodes)
	curves := s.Take(n * len(g.controls.levels))
	for setting, weights := range g.controls.weights {
		for c, share := range weights {
			linalg.AddScaled(curves[setting*n:], weight*share, w[c*n:][:n])
		}
	}
	for a, i := range g.rows {
		y[i] += g.scale[i] * linalg.Dot(g.x.weights[g.x.level[a]], curves[g.controls.level[a]*n:])
	}
}

// ApplyTransposed adds Φᵀy to w.
func (g *Grid) ApplyTransposed(w, y []float64, s *scratch.Stack) {
	defer s.Release(s.Mark())
	n := len(g.x.nodes)
	curves := s.Take(n * len(g.controls.levels))
	for a, i := range g.rows {
		linalg.AddScaled(curves[g.controls.level[a]*n:], g.scale[i]*y[i], g.x.weights[g.x.level[a]])
	}
	for setting, weights := range g.controls.weights {
		for c, share := range weights {
			linalg.AddScaled(w[c*n:], share, curves[setting*n:][:n])
		}
	}
}

// Basis returns the columns of Φ.
func (g *Grid) Basis() [][]float64 {
	return g.products(len(g.scale), g.x.weights, g.controls.weights)
}

// products returns vectors of some length, one for each pair of columns of the two axes' matrices.
func (g *Grid) products(length int, inX, inControls [][]float64) (vectors [][]float64) {
	for c := range g.controls.nodes {
		for j := range g.x.nodes {
			v := make([]float64, length)
			for a, i := range g.rows {
				v[i] = g.scale[i] * inControls[g.controls.level[a]][c] * inX[g.x.level[a]][j]
			}
			vectors = append(vectors, v)
		}
	}
	return vectors
}

// Factor returns vectors whose outer products sum to the covariance at unit amplitude. They
// cover the data and then some further rows, of which those in more belong to this process.
// At such points it is not interpolated, but conditioned on the nodes. That leaves
// the returned correlation between them, without their scales.
func (g *Grid) Factor(lengths []float64, more []int, points [][]float64) (vectors [][]float64, left func(a, b int) float64) {
	var s scratch.Stack
	lowerX, lowerControls := g.x.factor(lengths[:1], &s), g.controls.factor(lengths[1:], &s)
	times := func(weights [][]float64, lower *mat.Dense) [][]float64 {
		return lists.Map(weights, func(w []float64) []float64 {
			product := make([]float64, len(w))
			for i, share := range w {
				floats.AddScaled(product[:i+1], share, lower.RawRowView(i)[:i+1])
			}
			return product
		})
	}
	vectors = g.products(len(g.scale), times(g.x.weights, lowerX), times(g.controls.weights, lowerControls))
	inX := lists.Map(points, func(p []float64) []float64 { return g.x.loading(lowerX, p[:1], lengths[:1]) })
	inControls := lists.Map(points, func(p []float64) []float64 { return g.controls.loading(lowerControls, p[1:], lengths[1:]) })
	for node, v := range vectors {
		for a, i := range more {
			v[i] = g.scale[i] * inControls[a][node/len(g.x.nodes)] * inX[a][node%len(g.x.nodes)]
		}
	}
	return vectors, func(a, b int) float64 {
		return Correlation(points[a], points[b], lengths) - floats.Dot(inX[a], inX[b])*floats.Dot(inControls[a], inControls[b])
	}
}

// Prior is the density of the values at the nodes, with the precision P = (K_c ⊗ K_x)⁻¹/a².
type Prior struct {
	*Grid
	amplitude       float64
	lengths         []float64
	inX, inControls []float64
	// LogDet is ln |P|.
	LogDet float64
}

// Prior returns that density, in scratch space.
func (g *Grid) Prior(amplitude float64, lengths []float64, s *scratch.Stack) Prior {
	inX, logDetX := g.x.precision(lengths[:1], s)
	inControls, logDetControls := g.controls.precision(lengths[1:], s)
	logDet := float64(len(g.controls.nodes))*logDetX + float64(len(g.x.nodes))*logDetControls - 2*float64(g.Size())*math.Log(amplitude)
	return Prior{g, amplitude, lengths, inX, inControls, logDet}
}

// AddPrecision adds P to a square whose rows lie a stride apart.
func (p Prior) AddPrecision(square []float64, stride int) {
	n, settings := len(p.x.nodes), len(p.controls.nodes)
	for node := range p.Size() {
		row, inX := square[node*stride:], p.inX[node%n*n:][:n]
		for c, v := range p.inControls[node/n*settings:][:settings] {
			linalg.AddScaled(row[c*n:], v/(p.amplitude*p.amplitude), inX)
		}
	}
}

// Gradient returns the derivative of ½ ln |P| − ½ ⟨P, E⟩ along the amplitude, and adds those along the
// lengths to dst. With E the posterior's mean of wwᵀ, they are those of the log marginal likelihood.
func (p Prior) Gradient(dst, e []float64, stride int, s *scratch.Stack) float64 {
	n, settings, perVariance := len(p.x.nodes), len(p.controls.nodes), 1/(p.amplitude*p.amplitude)
	// E contracted with the precision of the other axis.
	forX, forControls := s.Take(n*n), s.Take(settings*settings)
	for node := range p.Size() {
		c, j := node/n, node%n
		for other, v := range p.inControls[c*settings:][:settings] {
			part := e[node*stride+other*n:][:n]
			linalg.AddScaled(forX[j*n:], v*perVariance, part)
			forControls[c*settings+other] += perVariance * linalg.Dot(part, p.inX[j*n:])
		}
	}
	p.x.addGradient(dst[:1], p.lengths[:1], p.inX, forX, settings, s)
	p.controls.addGradient(dst[1:], p.lengths[1:], p.inControls, forControls, n, s)
	return (floats.Dot(forX, p.inX) - float64(p.Size())) / p.amplitude
}
