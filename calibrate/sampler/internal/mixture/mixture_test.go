package mixture

import (
	"testing"

	"github.com/emucal/emucal/internal/numeric"
)

func TestDegenerateSamplesStillGiveAGaussian(t *testing.T) {
	for name, z := range map[string][][]float64{
		"one point": {{1, 0}}, "a line": {{0, 0}, {1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 5}, {6, 6}}, "overflow": {{-1e300, 0}, {1e300, 1}},
	} {
		if g, m := NewSample(z, nil).Fit(true); !numeric.Finite(g.LogDet) || len(m.Components) != 1 {
			t.Errorf("%s: got %+v and %d components", name, g, len(m.Components))
		}
	}
}
