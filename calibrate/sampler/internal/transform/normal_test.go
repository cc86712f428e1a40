package transform

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestTheTableMatchesErfc(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		z := rapid.Float64Range(0, tableEnd+1).Draw(t, "z")
		tail, density := normalTail(z)
		if wantTail, wantDensity := tailByErfc(z); math.Abs(tail/wantTail-1) > 2e-14 || math.Abs(density/wantDensity-1) > 1e-13 {
			t.Errorf("got %g and %g, want %g and %g", tail, density, wantTail, wantDensity)
		}
	})
}
