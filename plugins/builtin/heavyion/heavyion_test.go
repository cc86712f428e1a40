package heavyion

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

var typical = parameters{norm: 10, p: 0, k: 1.5, w: 0.6, kappa2: 0.4, kappa3: 0.5, damping: 1}

func Example() {
	fmt.Println(Model().Observables[:2], Model().Observables[21])
	// Output: [dNch_deta[0-5] dNch_deta[5-10]] v3[40-50]
}

func ranked(t *testing.T, p parameters, perBatch int, seed uint64) []event {
	t.Helper()
	events, err := simulate(t.Context(), p, perBatch, seed)
	if err != nil {
		t.Fatal(err)
	}
	rank(events)
	return events
}

func near(t *testing.T, what string, got, want, relative float64) {
	t.Helper()
	if !(math.Abs(got-want) <= relative*math.Abs(want)) {
		t.Errorf("%s = %.5g, want %.5g within %g%%", what, got, want, 100*relative)
	}
}

// The mean square radius of a Woods-Saxon distribution is (3R² + 7π²a²)/5.
func TestNuclearRadius(t *testing.T) {
	const n = 100_000
	var sum float64
	for i := range n {
		sum += math.Pow(woodsSaxonRadius((float64(i)+0.5)/n), 2) / n
	}
	near(t, "<r²>", sum, (3*leadRadius*leadRadius+7*math.Pi*math.Pi*leadSurface*leadSurface)/5, 1e-3)
}

func TestNucleonsOfAnyWidthHaveTheMeasuredCrossSection(t *testing.T) {
	for _, w := range []float64{minWidth, 0.7, maxWidth} {
		c := newCollider(parameters{w: w, k: 1}, nil)
		near(t, "the cross section", math.Pi*c.reach2*stat.Mean(c.chance[:], nil), inelastic, 2e-3)
	}
}

// Narrow nucleons with p = 1 and no fluctuations are the Glauber model of wounded
// nucleons. The figures are ALICE's, for black disks (Npart: HepData record 7937).
func TestGlauberLimit(t *testing.T) {
	events := ranked(t, parameters{norm: 1, p: 1, k: 1e6, w: minWidth}, 160, 1)
	var crossSection float64
	participants := make([]float64, len(events))
	for i, e := range events {
		crossSection += e.weight
		participants[i] = float64(e.participants)
		near(t, "entropy", e.entropy, participants[i]/2, 5e-3)
	}
	near(t, "the Pb-Pb cross section in barn", crossSection/100, 7.64, 0.03)
	edges := centralities(events, -1)
	near(t, "Npart in 0-5%", class{0, 5}.mean(edges, participants), 383, 0.015)
	near(t, "Npart in 20-30%", class{20, 30}.mean(edges, participants), 186, 0.03)
	near(t, "Npart in 60-70%", class{60, 70}.mean(edges, participants), 30, 0.08)
}

func TestGridAgainstClosedForms(t *testing.T) {
	const w, d = 0.5, 0.8
	// The geometric mean of two Gaussians d apart is a round one, smaller by e^(−d²/8w²).
	g := newGrid(w, 0)
	g.deposit(0, 0.1+d/2, 0.2, 1)
	g.deposit(1, 0.1-d/2, 0.2, 1)
	entropy, eps2, _ := g.harvest()
	near(t, "entropy at p = 0", entropy, math.Exp(-d*d/(8*w*w)), 1e-3)
	if eps2 > 0.01 {
		t.Errorf("a round profile has ε2 = %v", eps2)
	}
	// The arithmetic mean of two that are 2d apart has <x²> = w² + d² and <y²> = w².
	g = newGrid(w, 1)
	g.deposit(0, 0.1+d, 0.2, 1)
	g.deposit(1, 0.1-d, 0.2, 1)
	_, eps2, _ = g.harvest()
	near(t, "ε2 at p = 1", eps2, d*d/(2*w*w+d*d), 1e-3)
	// Three far points on a triangle are all ε3.
	for _, angle := range []float64{0, 2 * math.Pi / 3, 4 * math.Pi / 3} {
		g.deposit(0, 15*math.Cos(angle), 15*math.Sin(angle), 1)
	}
	_, _, eps3 := g.harvest()
	near(t, "ε3 of a triangle", eps3, 1, 0.01)
	near(t, "the harmonic mean", generalisedMean(0.25, -1), 0.4, 1e-12)
	near(t, "the mean near p = 0", generalisedMean(0.25, 1e-15), 0.5, 1e-12)
}

func TestReportedErrorsAreTheScatterBetweenSeeds(t *testing.T) {
	const runs = 30
	values, errs := mat.NewDense(runs, len(observables), nil), mat.NewDense(runs, len(observables), nil)
	for seed := range runs {
		result := measure(ranked(t, typical, 40, uint64(seed)), typical)
		values.SetRow(seed, result.Values)
		errs.SetRow(seed, result.Errors)
	}
	var ratio float64
	for j := range observables {
		reported := mat.Col(nil, j, errs)
		ratio += stat.Variance(mat.Col(nil, j, values), nil) / stat.MomentAbout(2, reported, 0, nil) / float64(len(observables))
	}
	near(t, "scatter / reported error", math.Sqrt(ratio), 1, 0.15)
}

func TestSeedDecidesTheEvents(t *testing.T) {
	if first := ranked(t, typical, 4, 7); !slices.Equal(first, ranked(t, typical, 4, 7)) || slices.Equal(first, ranked(t, typical, 4, 8)) {
		t.Error("the events do not follow the seed")
	}
}

func TestRefusals(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := simulate(cancelled, typical, 1, 1); err == nil {
		t.Error("a cancelled run went on")
	}
	for _, point := range []map[string]float64{{"w": 0.01, "k": 1, "norm": 1}, {"w": 1, "k": 0, "norm": 1}} {
		if _, err := Model().Run(t.Context(), point, 1); err == nil {
			t.Errorf("%v was simulated", point)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		events, _ := simulate(b.Context(), typical, eventsPerBatch, 1)
		measure(events, typical)
	}
}
