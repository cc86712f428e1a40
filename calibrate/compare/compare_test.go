package compare

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/expect"
)

func model(name string, logEvidence float64, draws ...float64) Model {
	return Model{
		Name: name, Evidence: &calibrate.Evidence{Evidence: sampler.Evidence{Value: logEvidence, Error: 0.1}},
		Data: map[string][2]float64{"y": {1, 0.5}}, Quantities: []Quantity{{"x", draws}},
	}
}

func Example() {
	for _, f := range Models(model("a", -10, 0, 1), model("b", -10.5, 0, 1), model("c", -12, 0, 1), model("d", -14, 0, 1), model("e", -1000, 0, 1)).Factors {
		fmt.Printf("%s %.1f ± %.2f %s\n", f.Model, f.LogFactor.Value, f.LogFactor.Error, f.Strength)
	}
	// Output:
	// a 0.0 ± 0.00 best
	// b -0.5 ± 0.14 inconclusive
	// c -2.0 ± 0.14 weak to moderate
	// d -4.0 ± 0.14 strong
	// e -990.0 ± 0.14 decisive
}

func TestAveragesWeighModelsAndNotDraws(t *testing.T) {
	a, b := model("a", -2000+math.Log(3), -1, 1), model("b", -2000, 3, 5, 3, 5, 3, 5)
	b.Quantities = append(b.Quantities, Quantity{"own", []float64{1, 2}})
	a.Evidence.Error, b.Evidence.Error = 0, 0
	r := Models(a, b)
	// The mixture's mean is 1, and its variance 1 within and 3 between the models.
	if got := r.Averages; len(got) != 1 || math.Abs(got[0].Mean-1) > 1e-9 || math.Abs(got[0].SD-2) > 1e-9 || got[0].Median != 1 || got[0].Q95 != 5 {
		t.Errorf("the averages are %+v", got)
	}
	if got := r.Shifts; len(got) != 1 || got[0].Difference != 4 || math.Abs(got[0].Sigmas-4/math.Sqrt(2+1.2)) > 1e-9 {
		t.Errorf("the shifts are %+v", got)
	}
}

func TestTheEmulatorsErrorWeakensConclusions(t *testing.T) {
	for _, c := range []struct {
		logFactor, emulatorError float64
		strength                 string
	}{{6, 0, "decisive"}, {6, 1, "strong"}, {6, 2, "inconclusive"}, {15, 2, "decisive"}} {
		a, b := model("a", 0, 0, 1), model("b", -c.logFactor, 0, 1)
		a.Evidence.EmulatorError, b.Evidence.EmulatorError = c.emulatorError, c.emulatorError
		f := Models(a, b).Factors[1]
		if f.Strength != c.strength {
			t.Errorf("%+v is called %s", c, f.Strength)
		}
		// The probability is that of even odds, averaged over the normal error of ln B.
		const step = 0.01
		want, sd := 0.0, math.Sqrt2*math.Hypot(0.1, c.emulatorError)
		for z := -8.0; z < 8; z += step {
			want += step * math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) / (1 + math.Exp(c.logFactor+sd*z))
		}
		expect.Near(t, "probability", f.Probability, want, 0.02)
	}
}

func TestRefusals(t *testing.T) {
	for reason, change := range map[string]func(*Model){
		"starting with y": func(m *Model) { m.Data["y"] = [2]float64{1.001, 0.5} },
		"different data":  func(m *Model) { m.Data["y"] = [2]float64{1, 0.6} },
		"starting with z": func(m *Model) { m.Data["z"] = [2]float64{} },
		"1 and 0":         func(m *Model) { clear(m.Data) },
		"b has no":        func(m *Model) { m.Evidence = nil },
	} {
		b := model("b", 0, 0, 1)
		change(&b)
		if r := Models(model("a", 0, 0, 1), b); !strings.Contains(r.Refused, reason) || len(r.Factors)+len(r.Averages) > 0 || len(r.Shifts) != 1 {
			t.Errorf("%s: %+v", reason, r)
		}
	}
}
