package heavyion

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	nucleons = 208
	// The Woods-Saxon radius and surface thickness of lead, in fm.
	leadRadius, leadSurface = 6.62, 0.546
	// maxRadius leaves out one nucleon in 50,000.
	maxRadius = leadRadius + 11*leadSurface
	// inelastic is the nucleon-nucleon cross section at 2.76 TeV: 64 mb in fm².
	inelastic = 6.4
	// maxImpact, in fm, is where fewer than one pair of nuclei in 300 still collide.
	maxImpact = 20.0

	tableSize = 1024
)

// event is one collision.
type event struct {
	participants int
	entropy      float64 // ∫s
	eps2, eps3   float64
	weight       float64 // the cross section that it stands for, in fm²
	batch        int
}

type nucleon struct {
	x, y    float64
	wounded bool
}

// collider makes the events of one run, and holds its tables and scratch space.
type collider struct {
	src         *rand.Rand
	fluctuation distuv.Gamma
	// chance is the probability that two nucleons collide, in equal steps of
	// their squared distance up to reach2.
	chance [tableSize]float64
	reach2 float64
	a, b   [nucleons]nucleon
	grid   *grid
}

func newCollider(p parameters, src *rand.Rand) *collider {
	c := &collider{src: src, fluctuation: distuv.Gamma{Alpha: p.k, Beta: p.k, Src: src}, grid: newGrid(p.w, p.p)}
	// Two Gaussians at distance d collide with chance 1 − exp(−opacity e^(−d²/4w²)).
	const negligibleChance = 2e-4
	scale := 4 * p.w * p.w
	opacity := opacityFor(inelastic / (math.Pi * scale))
	c.reach2 = scale * math.Log(opacity/negligibleChance)
	for i := range c.chance {
		d2 := (float64(i) + 0.5) / tableSize * c.reach2
		c.chance[i] = -math.Expm1(-opacity * math.Exp(-d2/scale))
	}
	return c
}

// opacityFor solves ∫₀^∞ 1 − exp(−opacity e^(−t)) dt = area by bisection, so that
// nucleons of any width have the measured cross section.
func opacityFor(area float64) float64 {
	const step, end = 0.05, 30
	low, high := -10.0, 10.0 // of the logarithm
	for range 40 {
		middle, integral := (low+high)/2, 0.0
		for t := step / 2; t < end; t += step {
			integral -= step * math.Expm1(-math.Exp(middle-t))
		}
		if integral < area {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(low)
}

func (c *collider) collide(impact float64) event {
	c.place(&c.a, impact/2)
	c.place(&c.b, -impact/2)
	c.wound()
	var e event
	for side, nucleus := range []*[nucleons]nucleon{&c.a, &c.b} {
		for _, n := range nucleus {
			if n.wounded {
				e.participants++
				c.grid.deposit(side, n.x, n.y, c.fluctuation.Rand())
			}
		}
	}
	e.entropy, e.eps2, e.eps3 = c.grid.harvest()
	return e
}

// place draws a nucleus centred at (x, 0).
func (c *collider) place(nucleus *[nucleons]nucleon, x float64) {
	for i := range nucleus {
		// Marsaglia's uniform direction, of which only the transverse part is needed.
		u, v, s := 0.0, 0.0, 1.0
		for s >= 1 {
			u, v = 2*c.src.Float64()-1, 2*c.src.Float64()-1
			s = u*u + v*v
		}
		scale := 2 * math.Sqrt(1-s) * woodsSaxonRadius(c.src.Float64())
		nucleus[i] = nucleon{x: x + scale*u, y: scale * v}
	}
}

// wound marks the nucleons that collide. A pair matters only while one of the two
// is unwounded, so the wounded nucleons of b are kept together at its front.
func (c *collider) wound() {
	front, edge, reach := 0, math.Inf(-1), math.Sqrt(c.reach2)
	for _, b := range &c.b {
		edge = max(edge, b.x+reach)
	}
	for i := range c.a {
		a, earlier := &c.a[i], front
		if a.x > edge {
			continue
		}
		for j := c.firstHit(a, front, nucleons); j < nucleons; j = c.firstHit(a, j+1, nucleons) {
			c.b[j].wounded = true
			c.b[front], c.b[j] = c.b[j], c.b[front]
			front++
		}
		a.wounded = front > earlier || c.firstHit(a, 0, earlier) < earlier
	}
}

// firstHit returns the first nucleon of b[from:to] that collides with a, or to.
func (c *collider) firstHit(a *nucleon, from, to int) int {
	x, y, reach2 := a.x, a.y, c.reach2
	for j, b := range c.b[from:to] {
		if d2 := (x-b.x)*(x-b.x) + (y-b.y)*(y-b.y); d2 < reach2 && c.src.Float64() < c.chance[int(d2/reach2*tableSize)] {
			return from + j
		}
	}
	return to
}
