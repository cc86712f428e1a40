package curve

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/emucal/emucal/internal/lists"
)

// Grid holds the x at which a curve is known. An x that is given twice marks a
// jump, across which nothing is interpolated.
type Grid struct {
	x      []float64 // ascending
	places []int     // of each x among the curve's values
	// u is the variable in which the curve is taken for a polynomial: x, or log x.
	u           []float64
	logarithmic bool
}

// NewGrid returns the grid of one or more finite x, in any order.
func NewGrid(x []float64) *Grid { return Points{X: x, Places: lists.Indices(len(x))}.Grid() }

// Grid returns the grid of the points. Its stencils index the list of names.
func (p Points) Grid() *Grid {
	order := lists.Indices(len(p.X))
	if p.X[0] > p.X[len(p.X)-1] {
		slices.Reverse(order) // so that the two sides of a jump keep their neighbours
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.X[a], p.X[b]) })
	g := &Grid{x: lists.Pick(p.X, order), places: lists.Pick(p.Places, order)}
	if g.u = g.x; g.x[0] > 0 {
		if logs := lists.Map(g.x, math.Log); unevenness(logs) < unevenness(g.x)/2 {
			g.u, g.logarithmic = logs, true
		}
	}
	return g
}

// unevenness is Σ |log(hᵢ₊₁/hᵢ)| over the steps h of a grid.
func unevenness(x []float64) float64 {
	sum := 0.0
	for i := 2; i < len(x); i++ {
		if before, after := x[i-1]-x[i-2], x[i]-x[i-1]; before > 0 && after > 0 {
			sum += math.Abs(math.Log(after / before))
		}
	}
	return sum
}

// X returns the grid in ascending order. The caller must not change it.
func (g *Grid) X() []float64 { return g.x }

// Range returns the grid's ends.
func (g *Grid) Range() (low, high float64) { return g.x[0], g.x[len(g.x)-1] }

// rounding is the share of its last step by which a grid may fall short of an x
// and still reach it, as when steps of 0.1 add up to 0.9999999.
const rounding = 1e-4

// clamp moves an x that is outside the grid only by rounding to its end.
func (g *Grid) clamp(x float64) (float64, bool) {
	low, high := g.Range()
	n := len(g.x)
	first, last := g.x[min(1, n-1)]-low, high-g.x[max(0, n-2)]
	return min(max(x, low), high), x >= low-rounding*first && x <= high+rounding*last
}

// Covers reports whether x is within the grid.
func (g *Grid) Covers(x float64) bool {
	_, ok := g.clamp(x)
	return ok
}

// At returns the stencil that interpolates to x, or false if x is outside the grid.
func (g *Grid) At(x float64) (Stencil, bool) {
	x, ok := g.clamp(x)
	if !ok {
		return Stencil{}, false
	}
	next := sort.SearchFloat64s(g.x, x)
	if g.x[next] == x {
		end := next + 1
		for end < len(g.x) && g.x[end] == x {
			end++
		}
		return mean(g.places[next:end]), true
	}
	if g.logarithmic {
		x = math.Log(x)
	}
	first, end := g.neighbours(next - 1)
	return lagrange(g.u[first:end], g.places[first:end], next-1-first, x), true
}

// narrowest is the shortest step that a stencil spans, relative to the step that
// holds x. A shorter one marks a jump, or would give large weights of both signs.
const narrowest = 1.0 / 8

// neighbours returns up to six nodes around the step from node i to node i+1.
func (g *Grid) neighbours(i int) (first, end int) {
	least := narrowest * (g.u[i+1] - g.u[i])
	first, end = i, i+2
	for range window - 2 {
		left := first > 0 && g.u[first]-g.u[first-1] > least
		right := end < len(g.u) && g.u[end]-g.u[end-1] > least
		if left && (!right || i-first <= end-i-2) {
			first--
		} else if right {
			end++
		}
	}
	return first, end
}
