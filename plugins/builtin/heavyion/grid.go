package heavyion

import (
	"math"
	"math/cmplx"
)

const (
	// cellsPerWidth is enough, as a sum over such steps integrates a Gaussian to 1e-8.
	cellsPerWidth = 1
	// A nucleon covers this many cells on each side of its nearest: 4.5 widths.
	halo  = 4
	patch = 2*halo + 1
)

// grid holds the thickness of the two nuclei's participants in the transverse
// plane, in nucleons per cell. Its cells scale with the nucleon width.
type grid struct {
	step      float64
	size      int
	thickness [2][]float64
	// The cells touched since the last harvest lie in [low, high) on each axis.
	low, high [2]int
	// mean is the generalised mean of 1 and r, in equal steps of r^(1/4). That
	// root tames the kink at r = 0 and is much cheaper than three powers.
	mean  [tableSize + 1]float64
	cells []cell
}

type cell struct{ x, y, entropy float64 }

func newGrid(width, p float64) *grid {
	g := &grid{step: width / cellsPerWidth}
	g.size = 2 * (int((maxRadius+maxImpact/2)/g.step) + halo + 2)
	g.thickness = [2][]float64{make([]float64, g.size*g.size), make([]float64, g.size*g.size)}
	g.low = [2]int{g.size, g.size}
	for i := range g.mean {
		g.mean[i] = generalisedMean(math.Pow(float64(i)/tableSize, 4), p)
	}
	return g
}

// generalisedMean returns ((1 + r^p)/2)^(1/p), which tends to √r as p → 0.
func generalisedMean(r, p float64) float64 {
	if p == 0 {
		return math.Sqrt(r)
	}
	return math.Exp(math.Log1p(math.Expm1(p*math.Log(r))/2) / p)
}

// deposit adds a Gaussian nucleon, as the product of its two profiles.
func (g *grid) deposit(side int, x, y, weight float64) {
	var alongX, alongY [patch]float64
	left, top := g.profile(&alongX, 0, x), g.profile(&alongY, 1, y)
	for j, fy := range alongY {
		row := (*[patch]float64)(g.thickness[side][(top+j)*g.size+left:])
		for i, fx := range &alongX {
			row[i] += weight * fy * fx
		}
	}
}

// profile fills dst with a unit Gaussian along one axis, and returns its first
// cell. The ratio of neighbouring values is geometric, so two exponentials do.
func (g *grid) profile(dst *[patch]float64, axis int, centre float64) int {
	const variance = cellsPerWidth * cellsPerWidth
	position := centre/g.step + float64(g.size/2)
	first := int(position+0.5) - halo
	d := float64(first) - position
	value, ratio := math.Exp(-d*d/(2*variance))/math.Sqrt(2*math.Pi*variance), math.Exp(-(d+0.5)/variance)
	for i := range dst {
		dst[i] = value
		value, ratio = value*ratio, ratio*ratioDecay
	}
	g.low[axis], g.high[axis] = min(g.low[axis], first), max(g.high[axis], first+patch)
	return first
}

var ratioDecay = math.Exp(-1.0 / (cellsPerWidth * cellsPerWidth))

// harvest returns the total entropy and its eccentricities about its centre, and
// empties the grid.
func (g *grid) harvest() (entropy, eps2, eps3 float64) {
	var centreX, centreY float64
	g.cells = g.cells[:0]
	for j := g.low[1]; j < g.high[1]; j++ {
		from, to := j*g.size+g.low[0], j*g.size+g.high[0]
		rowA, rowB := g.thickness[0][from:to], g.thickness[1][from:to]
		for i, thick := range rowA {
			thin := rowB[i]
			if thick < thin {
				thick, thin = thin, thick
			}
			if thick > 0 {
				c := cell{float64(i), float64(j), thick * interpolate(g.mean[:], math.Sqrt(math.Sqrt(thin/thick)))}
				entropy, centreX, centreY = entropy+c.entropy, centreX+c.entropy*c.x, centreY+c.entropy*c.y
				g.cells = append(g.cells, c)
			}
		}
		clear(rowA)
		clear(rowB)
	}
	g.low, g.high = [2]int{g.size, g.size}, [2]int{}
	if entropy == 0 {
		return 0, 0, 0
	}
	eps2, eps3 = eccentricities(g.cells, centreX/entropy, centreY/entropy)
	return entropy, eps2, eps3
}

func eccentricities(cells []cell, centreX, centreY float64) (eps2, eps3 float64) {
	var (
		moment2, moment3 complex128
		size2, size3     float64
	)
	for _, c := range cells {
		x, y := c.x-centreX, c.y-centreY
		z, r2 := complex(x, y), x*x+y*y
		weighted := complex(c.entropy*x, c.entropy*y) * z
		moment2, moment3 = moment2+weighted, moment3+weighted*z
		size2, size3 = size2+c.entropy*r2, size3+c.entropy*r2*math.Sqrt(r2)
	}
	if size3 == 0 {
		return 0, 0
	}
	return cmplx.Abs(moment2) / size2, cmplx.Abs(moment3) / size3
}
