package report

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/report/label"
)

func TestEstimatesAreRoundedToTheirErrors(t *testing.T) {
	for want, q := range map[string]calibrate.Summary{
		"91.1876+0.0021−0.0021":       {Median: 91.18763, Q05: 91.18553, Q95: 91.18973},
		"0.00+0.26−0.26":              {Median: -0.001, Q05: -0.26, Q95: 0.26},
		"2.10+0.15−0.20×10−6":         {Median: 2.1e-6, Q05: 1.9e-6, Q95: 2.25e-6},
		"3.000+0.000−0.000":           {Median: 3, Q05: 3, Q95: 3},
		"4.2×10−6 [1.8×10−8, 0.0010]": {Median: 4.2e-6, Q05: 1.8e-8, Q95: 9.99e-4},
		"−30 [−2.5×106, −0.12]":       {Median: -30, Q05: -2.5e6, Q95: -0.12},
		"0.130+0.130−0.127":           {Median: 0.13, Q05: 0.003, Q95: 0.26},
		"0+0−0":                       {},
	} {
		if got := label.Text(estimate(q)); got != want {
			t.Errorf("%+v is %s, want %s", q, got, want)
		}
	}
}

func TestUndefinedFiguresAreCalledSo(t *testing.T) {
	r := withAnalyses(synthetic(3, 30, 20))
	s, stuck := &r.systems[0], &r.posteriors[0].parameters[0]
	r.Emulator = s.Emulator
	for _, part := range []any{&stuck.Diagnostics, &r.Parameters[0], &r.Derived, s.Emulator, &s.validation.Observables[0], &s.Fit.ChiSquare, &s.Fit.EmulatorShare, r.Constraints} {
		each(reflect.ValueOf(part), func(v *float64) { *v = math.NaN() })
	}
	html := string(page(t, r))
	if i := strings.Index(html, "NaN"); i >= 0 {
		t.Errorf("the page has %q", html[i-80:i+20])
	}
	for _, name := range []string{"Smallest ESS", "Largest R-hat", "NRMSE", "Coverage of 90% intervals", "p-value"} {
		if !strings.Contains(html, name+"</dt><dd>undefined<") {
			t.Errorf("%s is not undefined", name)
		}
	}
	if row := r.resultsTable(newVariables(r.posteriors)).Rows[0]; strings.Count(strings.Join(row, " "), undefined) != 2 {
		t.Errorf("a chain that never moved has the row %q", row)
	}
	for _, spread := range []float64{0, 1, 1e-20, math.NaN(), math.Inf(1)} {
		if got := Precise(0, 0, spread)(math.NaN()); got != undefined {
			t.Errorf("with the spread %v, NaN is %q", spread, got)
		}
	}
}

func TestNoEndOfAnIntervalIsRoundedToZero(t *testing.T) {
	src := rand.New(rand.NewPCG(4, 4))
	for range 2000 {
		low := math.Pow(10, 40*src.Float64()-20)
		high := low * math.Pow(10, 0.01+6*src.Float64()*src.Float64())
		q := calibrate.Summary{Q05: low, Median: low + src.Float64()*(high-low), Q95: high, SD: high * math.Pow(10, 4*src.Float64()-1)}
		r := roundingOf(q)
		for _, text := range []string{Precise(low, high, q.SD)(low), strings.NewReplacer("×10^{", "e", "}", "").Replace(r.scaled(r.digits(low)))} {
			if got, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(got/low-1) > 0.5 {
				t.Fatalf("%g to %g starts at %s", low, high, text)
			}
		}
	}
}
