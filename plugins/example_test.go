package plugins_test

import (
	"context"
	"fmt"
	"math"

	"github.com/emucal/emucal/plugins"
)

func Example() {
	model := plugins.Model{
		Parameters:  []string{"half_life"},
		Observables: []string{"after_1", "after_2"},
		Run: func(_ context.Context, p map[string]float64, _ uint64) (plugins.Result, error) {
			return plugins.Result{Values: []float64{math.Exp2(-1 / p["half_life"]), math.Exp2(-2 / p["half_life"])}}, nil
		},
	}
	// A plugin's main calls plugins.Serve(model); its tests call the model itself.
	result, err := model.Call(context.Background(), map[string]float64{"half_life": 1}, 1)
	fmt.Println(result.Values, err)
	// Output: [0.5 0.25] <nil>
}
