package simulator_test

import (
	"context"
	"fmt"

	"github.com/emucal/emucal/simulator"
)

func Example() {
	ctx := context.Background()
	config := simulator.Config{
		Command: []string{"echo", "the width is {w} GeV"},
		Outputs: simulator.Sources{{Patterns: map[string]string{"width": `width is (\S+)`}}},
	}
	model, err := simulator.Open(ctx, config, simulator.Setup{Parameters: []string{"w"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer model.Close()
	output, err := model.Run(ctx, []float64{0.25}, 1)
	fmt.Println(output.Names, output.Values, err)
	// Output: [width] [0.25] <nil>
}
