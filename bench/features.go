package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/rng"
)

// The suite features calibrates a curve of three parameters and two controls.
const (
	curveParameters = `parameters:
  - {name: a, range: [1, 3]}
  - {name: b, range: [0.2, 1]}
  - {name: c, range: [0.5, 2]}
  - {name: u, range: [0, 1], control: true}
  - {name: v, range: [0, 1], control: true}
`
	smoothCurve = "a * exp(-b * (1 + u) * x) + c * v * x / (1 + x)"
	coarseCurve = "a * (1 - 0.1 * b * (1 + u))^(10 * x) + c * v * x / (1.1 + x)"
	movingCurve = "a * (1 + u) / (1 + exp(8 * (1 + v) * b * (x - c)))"
	curvePoints = 200
)

// curveRows returns the rows of so many experiments at random settings, with errors of 0.02.
func curveRows(curve string, experiments, points int, seed uint64) string {
	const sigma = 0.02
	f, src := must(formula.Compile(curve, []string{"a", "b", "c", "u", "v", "x"})), rng.New(seed, "rows")
	text := []byte("group,x,value,sigma,u,v\n")
	for range experiments {
		u, v := src.Float64(), src.Float64()
		for i := range points {
			x := 3 * (float64(i) + 0.5) / float64(points)
			text = fmt.Appendf(text, "y,%.6g,%.6g,%g,%.6g,%.6g\n", x, f.Eval([]float64{2.1, 0.55, 1.2, u, v, x})+sigma*src.NormFloat64(), sigma, u, v)
		}
	}
	return string(text)
}

// features times the features of the command line on 5 experiments of 200 points, and on ten times as many.
func (b *bench) features() {
	var names []string
	seconds := map[string][]float64{}
	for _, experiments := range []int{5, 50} {
		timed := func(name string, args ...string) {
			if seconds[name] == nil {
				names = append(names, name)
			}
			seconds[name] = append(seconds[name], execute(nil, nil, b.emucal, args...).seconds)
			log.Printf("%s, %d experiments: %.2f s", name, experiments, seconds[name][len(seconds[name])-1])
		}
		run := func(name, curve, dataKeys, otherKeys string, seed uint64) string {
			folder := must(os.MkdirTemp(b.scratch, "feature"))
			writeFile(folder, "data.csv", curveRows(curve, experiments, curvePoints, seed))
			writeFile(folder, "emucal.yaml", fmt.Sprintf("%ssimulator: {formula: {y: %q}, x: {from: 0, to: 3, points: 121}}\ndata: {file: data.csv, %s}\n%s\n",
				curveParameters, curve, dataKeys, otherKeys))
			timed(name, "run", folder)
			return folder
		}
		const design = "design: {points: 150}\n"
		plain := run("curves and controls", smoothCurve, "", design, 1)
		shared := run("a shared discrepancy", smoothCurve, "discrepancy: {gp: {}}", design, 1)
		run("an inferred noise", smoothCurve, "noise: {range: [0.001, 0.1]}", design, 1)
		run("both", smoothCurve, "discrepancy: {gp: {}}, noise: {range: [0.001, 0.1]}", design, 1)
		run("a moving front", movingCurve, "", design, 1)
		run("no emulator", smoothCurve, "", "emulator: none", 1)
		run("a related simulator", smoothCurve, "", fmt.Sprintf("design: {points: 15}\nrelated: [{simulator: {formula: {y: %q}, x: {from: 0, to: 3, points: 31}}, design: {points: 150}}]", coarseCurve), 1)
		run("two adaptive waves", smoothCurve, "", "design: {points: 60, adaptive: [20, 20]}", 1)
		run("an earlier posterior", smoothCurve, "", design+fmt.Sprintf("prior: {from: %q}", filepath.Join(plain, "results")), 2)
		run("a derived integral", smoothCurve, "", design+"derived: {area: {formula: integral(y), at: {u: 0.5, v: 0.5}}}", 1)
		timed("predict as many rows", "predict", shared, "--posterior", writeFile(shared, "wanted.csv", curveRows(smoothCurve, experiments, curvePoints, 3)))
		timed("forecast 10 rows an experiment", "forecast", plain, writeFile(plain, "planned.csv", curveRows(smoothCurve, experiments, 10, 4)))
		timed("compare", "compare", plain, shared)
		timed("fit", "fit", plain)
		timed("sensitivity", "sensitivity", plain)
		timed("closure, 10 + 10 trials", "closure", plain, "--trials", "10")
	}
	b.row("\t1,000 rows\t10,000 rows")
	for _, name := range names {
		b.row("%s\t%.2f s\t%.2f s", name, seconds[name][0], seconds[name][1])
	}
}
