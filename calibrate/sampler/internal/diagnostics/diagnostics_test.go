package diagnostics

import (
	"bytes"
	"encoding/json"
	"math"
	"os/exec"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/testenv"
)

const populations, maxRhat = 4, 1.01

// autoregressive returns four populations of unit normal walkers with lag-one
// correlation rho. A share of each innovation's variance is common to a population.
func autoregressive(seed uint64, steps, walkers int, rho, common float64) []float64 {
	src := rng.New(seed, "test")
	var values []float64
	for range populations {
		now := make([]float64, walkers)
		for t := range steps {
			shared := src.NormFloat64()
			for w := range now {
				innovation := math.Sqrt(common)*shared + math.Sqrt(1-common)*src.NormFloat64()
				if now[w] = rho*now[w] + math.Sqrt(1-rho*rho)*innovation; t == 0 {
					now[w] = innovation
				}
			}
			values = append(values, now...)
		}
	}
	return values
}

func diagnose(values []float64, walkers int) Summary {
	return NewLayout(len(values), populations, walkers).Diagnose(values)
}

const arviz = `
import json, sys
import numpy as np
from arviz_stats.base import array_stats as az
out = []
for values in json.load(sys.stdin):
    x = np.reshape(values, (4, -1))
    out.append([float(v) for v in (az.ess(x, method="bulk"), az.ess(x, method="tail", prob=0.05), az.rhat(x), az.mcse(x))])
json.dump(out, sys.stdout)
`

func TestDiagnosticsAgreeWithArviZ(t *testing.T) {
	shifted, skewed, tied := autoregressive(1, 500, 1, 0.5, 0), autoregressive(2, 500, 1, 0.7, 0), autoregressive(3, 500, 1, 0.6, 0)
	floats.AddConst(1, shifted[:500])
	for i := range skewed {
		skewed[i], tied[i] = math.Exp(2*skewed[i]), math.Round(3*tied[i])
	}
	cases := [][]float64{
		autoregressive(4, 1000, 1, 0, 0), autoregressive(5, 2000, 1, 0.99, 0), autoregressive(6, 300, 1, -0.6, 0),
		autoregressive(7, 20, 1, 0.3, 0), shifted, skewed, tied,
	}
	python := exec.CommandContext(t.Context(), testenv.Python(t, "arviz_stats"), "-c", arviz)
	python.Stdin, python.Stderr = bytes.NewReader(expect.Must(json.Marshal(cases))), t.Output()
	output, err := python.Output()
	var want [][]float64
	if err != nil || json.Unmarshal(output, &want) != nil {
		t.Fatalf("ArviZ: %v: %s", err, output)
	}
	for i, values := range cases {
		d := diagnose(values, 1)
		if got := []float64{d.ESS, d.TailESS, d.Rhat, d.MCSE}; !floats.EqualApprox(got, want[i], 1e-8) {
			t.Errorf("case %d: got %v, ArviZ %v", i, got, want[i])
		}
	}
}

func TestTauOfAnAutoregressiveChain(t *testing.T) {
	for _, rho := range []float64{0, 0.8, 0.97} { // the last is long enough for the FFT
		want := (1 + rho) / (1 - rho)
		if got := diagnose(autoregressive(1, 4001, 8, rho, 0), 8).Tau; math.Abs(got/want-1) > 0.15 {
			t.Errorf("ρ = %g: τ = %g, want %g", rho, got, want)
		}
	}
}

func TestESSOfPopulationsMatchesTheScatterOfMeans(t *testing.T) {
	const seeds, steps, walkers = 100, 100, 16
	for _, common := range []float64{0, 0.3} {
		means, stated := make([]float64, seeds), 0.0
		for seed := range means {
			values := autoregressive(uint64(seed), steps, walkers, 0.5, common)
			means[seed] = stat.Mean(values, nil)
			stated += 1 / diagnose(values, walkers).ESS / seeds
		}
		if ratio := math.Sqrt(stat.Variance(means, nil) / stated); math.Abs(ratio-1) > 0.25 {
			t.Errorf("with %g in common, means scatter by %.2f of what the ESS implies", common, ratio)
		}
	}
}

func TestRhatComparesPopulationsAndNotWalkers(t *testing.T) {
	const steps, walkers = 200, 16
	values := autoregressive(1, steps, walkers, 0.5, 0)
	apart := slices.Clone(values)
	for i := range apart {
		apart[i] += float64(i % walkers)
	}
	if d := diagnose(apart, walkers); d.Rhat > maxRhat || d.ESS > 200 {
		t.Errorf("walkers stuck alike in every population: %+v, want a low R-hat and a low ESS", d)
	}
	floats.AddConst(0.6, values[:steps*walkers])
	if d := diagnose(values, walkers); d.Rhat < 1.02 || d.ESS > 200 {
		t.Errorf("one population shifted: %+v, want a high R-hat and a low ESS", d)
	}
}

func TestDegenerateDrawsNeverLookConverged(t *testing.T) {
	stuck := make([]float64, 400)
	for i := range stuck {
		stuck[i] = float64(i / 100)
	}
	for name, values := range map[string][]float64{"stuck": stuck, "short": stuck[:8], "NaN": slices.Repeat([]float64{math.NaN()}, 400)} {
		if d := diagnose(values, 1); !numeric.Finite(d.ESS+d.TailESS+d.Rhat+d.Tau+d.MCSE) || d.Rhat < maxRhat {
			t.Errorf("%s: %+v", name, d)
		}
	}
	if d := diagnose(make([]float64, 400), 1); !math.IsNaN(d.Rhat) || !math.IsNaN(d.ESS) {
		t.Errorf("constant: %+v, want NaN", d)
	}
}

func TestParetoKFindsTheTailIndex(t *testing.T) {
	src := rng.New(1, "test")
	for _, k := range []float64{0.2, 0.9} {
		logWeights := make([]float64, 100_000)
		for i := range logWeights {
			logWeights[i] = k * src.ExpFloat64()
		}
		if got := ParetoK(logWeights); math.Abs(got-k) > 0.15 {
			t.Errorf("k̂ = %.2f, want %g", got, k)
		}
	}
	if even, few := ParetoK(make([]float64, 1000)), ParetoK([]float64{0, 1}); even > 0 || few < 0.7 {
		t.Errorf("k̂ is %g for equal weights and %g for two", even, few)
	}
}
