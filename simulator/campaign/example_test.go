package campaign_test

import (
	"context"
	"fmt"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/campaign"
)

func Example() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	c := campaign.Campaign{
		Dir:    dir,
		Config: simulator.Config{Formula: map[string]string{"y": "sqrt(x)"}},
		Setup:  simulator.Setup{Parameters: []string{"x"}},
	}
	results, err := c.Run(context.Background(), mat.NewDense(3, 1, []float64{4, -1, 9}), []uint64{1, 2, 3})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(mat.Col(nil, 0, results.Values), results.Failures)
	// Output: [2 NaN 3] [{1 it gave no finite number for y}]
}
