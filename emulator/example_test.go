package emulator_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
)

func Example() {
	// A projectile's range and height, from its speed and angle.
	space := design.Space{{Name: "speed", Low: 5, High: 20}, {Name: "angle", Low: 0.2, High: 1.3}}
	simulate := func(speed, angle float64) []float64 {
		return []float64{speed * speed * math.Sin(2*angle) / 9.81, math.Pow(speed*math.Sin(angle), 2) / (2 * 9.81)}
	}
	runs := emulator.Runs{
		Space: space, Observables: []string{"range", "height"},
		X: space.FromUnit(design.LatinHypercube(40, 2, rand.New(rand.NewPCG(1, 1)))), Y: mat.NewDense(40, 2, nil),
	}
	for i := range 40 {
		runs.Y.SetRow(i, simulate(runs.X.At(i, 0), runs.X.At(i, 1)))
	}

	reduction, err := emulator.Reduce(runs, emulator.Options{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	model, err := emulator.Train(context.Background(), runs, reduction, emulator.Options{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	prediction := model.Predict(mat.NewDense(1, 2, []float64{12, 0.8}))
	fmt.Printf("emulated %.1f, simulated %.1f\n", prediction.Mean.RawRowView(0), simulate(12, 0.8))
	// Output: emulated [14.7 3.8], simulated [14.7 3.8]
}
