package builtin_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/plugins/builtin"
)

func Example() {
	for _, name := range builtin.Names() {
		model, _ := builtin.Lookup(name)
		fmt.Println(name, model.Parameters, len(model.Observables))
	}
	// Output:
	// heat-pulse [diffusivity loss thickness] 0
	// heavy-ion [norm p k w kappa2 kappa3 damping] 22
	// heavy-ion-few-events [norm p k w kappa2 kappa3 damping] 22
	// linear [theta] 1
}

func TestLinear(t *testing.T) {
	model, _ := builtin.Lookup("linear")
	run := func(theta float64, seed int) float64 {
		result, err := model.Run(t.Context(), map[string]float64{"theta": theta}, uint64(seed))
		if err != nil {
			t.Fatal(err)
		}
		return result.Values[0]
	}
	ys := make([]float64, 4000)
	for seed := range ys {
		ys[seed] = run(0.2, seed)
	}
	if mean, sd := stat.MeanStdDev(ys, nil); math.Abs(mean-0.07) > 5e-4 || math.Abs(sd-0.01) > 5e-4 {
		t.Errorf("mean %v and sd %v, want 0.07 and 0.01", mean, sd)
	}
	if y := run(1, 0); y != 0 {
		t.Errorf("y = %v where the line is below zero", y)
	}
}

func TestUnknownName(t *testing.T) {
	if _, ok := builtin.Lookup("hydro"); ok {
		t.Error("found a model that does not exist")
	}
}
