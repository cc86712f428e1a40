package gp_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
)

func Example() {
	runs := gp.Data{X: mat.NewDense(12, 1, nil)}
	for i := range 12 {
		x := float64(i) / 11
		runs.X.Set(i, 0, x)
		runs.Y = append(runs.Y, math.Sin(3*x))
	}
	fit, err := gp.Fit(context.Background(), runs, gp.Options{Kernel: gp.Matern52})
	if err != nil {
		log.Fatal(err)
	}
	process, err := gp.New(gp.Matern52, runs, fit.Hyperparameters)
	if err != nil {
		log.Fatal(err)
	}
	at := gp.Moments{Mean: mat.NewDense(1, 1, nil), Variance: mat.NewDense(1, 1, nil)}
	gp.Set{process}.Predict(at, mat.NewDense(1, 1, []float64{0.5}))
	fmt.Printf("%.3f ± %.3f, truth %.3f\n", at.Mean.At(0, 0), math.Sqrt(at.Variance.At(0, 0)), math.Sin(1.5))
	// Output: 0.997 ± 0.001, truth 0.997
}
