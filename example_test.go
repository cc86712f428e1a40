package emucal_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// throw stands for an expensive simulator: the range, height and time of a ball's flight.
func throw(speed, angle float64) []float64 {
	const g = 9.81
	time := 2 * speed * math.Sin(angle) / g
	return []float64{speed * math.Cos(angle) * time, g * time * time / 8, time}
}

// This calibrates a model with no workflow file, from 40 runs. The measurements
// are those of a throw at 12 m/s and 0.8 rad.
func Example() {
	const seed, points = 1, 40
	ctx := context.Background()
	parameters := []calibrate.Parameter{calibrate.Uniform("speed", 5, 20), calibrate.Uniform("angle", 0.2, 1.3)}
	observables := []string{"range", "height", "time"}

	// Design the runs, and make them.
	space := calibrate.Space(parameters)
	x := space.FromUnit(design.LatinHypercube(points, len(space), rand.New(rand.NewPCG(seed, 0))))
	y := mat.NewDense(points, len(observables), nil)
	for i := range points {
		y.SetRow(i, throw(x.At(i, 0), x.At(i, 1)))
	}

	// Train the emulator, sample the posterior, and check both.
	runs := emulator.Runs{Space: space, Observables: observables, X: x, Y: y}
	data := must(calibrate.NewData(calibrate.Measurements{
		Observables: observables,
		Values:      []float64{14.7, 3.75, 1.77},
		Sigma:       []float64{0.2, 0.1, 0.05},
	}, calibrate.ErrorModel{}))
	result := must(calibrate.Run(ctx, calibrate.Study{
		Parameters: parameters,
		Systems:    []calibrate.System{{Runs: runs, Data: data}},
		Seed:       seed,
	}))

	fmt.Println("emulator within 1%:", result.Scores[0].NRMSE < 0.01)
	for _, s := range result.Parameters {
		fmt.Printf("%s = %.1f\n", s.Name, s.Median)
	}
	fmt.Println(result.Verdict)
	// Output:
	// emulator within 1%: true
	// speed = 12.0
	// angle = 0.8
	// pass
}
