package linalg

import (
	"math"
	"slices"
	"testing"

	"github.com/emucal/emucal/internal/rng"
)

func TestForwardColumnHasTheBitsOfForward(t *testing.T) {
	for _, n := range []int{1, 15, 16, 17, 130} {
		c, random := NewCholesky[float64](n), rng.New(1, "column", n)
		c.Factorize(func(panel []float64, first int) {
			for k := range panel {
				panel[k] = 1 / (1 + math.Abs(float64(k/lanes-first-k%lanes)))
			}
		})
		want := NewPanels[float64](1, Padded(n))[0]
		for k := range want {
			want[k] = random.NormFloat64()
		}
		got := slices.Clone(want)
		c.Forward(0, want)
		c.ForwardColumn(got)
		for k := range want {
			if k%lanes > 0 {
				want[k] = 0
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d rows: the solutions differ", n)
		}
	}
}
