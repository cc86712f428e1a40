package design_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/emucal/emucal/design"
)

func source(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func Example() {
	space := design.Space{{Name: "norm", Low: 10, High: 20}, {Name: "c", Low: 0.01, High: 100, Log: true}}
	points := space.FromUnit(design.LatinHypercube(4, len(space), source(1)))

	perDecade := map[int]int{}
	for _, c := range mat.Col(nil, 1, points) {
		perDecade[int(math.Floor(math.Log10(c)))]++
	}
	fmt.Println(perDecade)
	// Output: map[-2:1 -1:1 0:1 1:1]
}

func isLatin(points *mat.Dense) bool {
	n, d := points.Dims()
	for j := range d {
		taken := make([]bool, n)
		for _, u := range mat.Col(nil, j, points) {
			if u < 0 || u >= 1 || taken[int(u*float64(n))] {
				return false
			}
			taken[int(u*float64(n))] = true
		}
	}
	return true
}

func smallestDistance(points *mat.Dense) float64 {
	n, _ := points.Dims()
	smallest := math.Inf(1)
	for i := range n {
		for k := range i {
			smallest = min(smallest, floats.Distance(points.RawRowView(i), points.RawRowView(k), 2))
		}
	}
	return smallest
}

func TestEveryDesignIsLatinAndRepeatable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d, seed := rapid.IntRange(1, 30).Draw(t, "n"), rapid.IntRange(1, 6).Draw(t, "d"), rapid.Uint64().Draw(t, "seed")
		first := design.LatinHypercube(n, d, source(seed))
		if !isLatin(first) || !mat.Equal(first, design.LatinHypercube(n, d, source(seed))) {
			t.Fatalf("first wave:\n%v", mat.Formatted(first))
		}
		before := mat.DenseCopyOf(first)
		if wave := design.Extend(first, 1+n/2, source(seed+1)); !isLatin(wave) || !mat.Equal(first, before) {
			t.Fatalf("second wave:\n%v", mat.Formatted(wave))
		}
	})
}

func TestFartherApartThanTheBestOfManyRandomDesigns(t *testing.T) {
	for _, size := range [][2]int{{20, 2}, {100, 5}, {200, 17}} {
		n, d := size[0], size[1]
		best := 0.0
		for seed := range uint64(50) {
			best = max(best, smallestDistance(design.RandomLatinHypercube(n, d, source(seed))))
		}
		points := design.LatinHypercube(n, d, source(1))
		got := smallestDistance(points)
		t.Logf("%d points in %d dimensions: smallest distance %.3f, best of 50 random designs %.3f", n, d, got, best)
		if got < 1.2*best {
			t.Error("that is less than a fifth farther")
		}
		if r := stat.Correlation(mat.Col(nil, 0, points), mat.Col(nil, 1, points), nil); math.Abs(r) > 0.2 {
			t.Errorf("two axes have the correlation %.2f", r)
		}
	}
}

func TestExtendKeepsAwayFromEarlierPoints(t *testing.T) {
	first := design.LatinHypercube(60, 4, source(1))
	var aware, blind mat.Dense
	aware.Stack(first, design.Extend(first, 30, source(2)))
	blind.Stack(first, design.LatinHypercube(30, 4, source(2)))
	if got, without := smallestDistance(&aware), smallestDistance(&blind); got < 1.5*without {
		t.Errorf("smallest distance %.3f, and %.3f for a wave that ignores the first", got, without)
	}
}

func TestLargeDesign(t *testing.T) {
	if !isLatin(design.LatinHypercube(50_000, 10, source(1))) {
		t.Error("not a Latin hypercube")
	}
}

func TestUnitCoordinates(t *testing.T) {
	space := design.Space{{Low: -1, High: 3}, {Low: 0.01, High: 100, Log: true}}
	values, unit := mat.NewDense(2, 2, []float64{0, 1, 7, 0.01}), mat.NewDense(2, 2, []float64{0.25, 0.5, 2, 0})
	if !mat.EqualApprox(space.ToUnit(values), unit, 1e-14) || !mat.EqualApprox(space.FromUnit(unit), values, 1e-14) {
		t.Errorf("to unit %v, from unit %v", space.ToUnit(values), space.FromUnit(unit))
	}
}

func BenchmarkLatinHypercube(b *testing.B) {
	for b.Loop() {
		design.LatinHypercube(500, 17, source(1))
	}
}
