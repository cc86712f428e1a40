package label

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
)

func TestShortenedLabelsKeepWhatTellsThemApart(t *testing.T) {
	peers := []string{"transverse momentum of the pions in central collisions", "transverse momentum of the kaons in central collisions"}
	for i, want := range []string{"pio", "kao"} {
		if got := Shorten(peers[i], 12, peers...); !strings.Contains(got, want) || !strings.HasPrefix(got, "trans") {
			t.Errorf("%q became %q", peers[i], got)
		}
	}
}

func TestShortenedLabelsAlwaysDiffer(t *testing.T) {
	src := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		peers, ems := make([]string, 2+src.IntN(8)), vg.Length(4+src.IntN(12))
		for i := range peers {
			name := []byte(strings.Repeat("a", 40+src.IntN(3)))
			name[src.IntN(40)] = "abc"[src.IntN(3)]
			peers[i] = string(name)
		}
		standsFor := map[string]string{}
		for _, label := range peers {
			short := Shorten(label, ems, peers...)
			if other, taken := standsFor[short]; taken && other != label {
				t.Fatalf("%s and %s both became %s", label, other, short)
			}
			if _, width := layout(short); width > ems {
				t.Fatalf("%s is wider than %v ems", short, ems)
			}
			standsFor[short] = label
		}
	}
}
