package main

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/rng"
)

// generate writes a data folder for a made-up simulator, and returns its path.
// The observables are smooth mixtures of a dozen curved ridges of the parameters,
// with 1% of run noise. The data have errors of 5%.
func (b *bench) generate(runs, parameters, observables int) string {
	const ridges, runNoise, dataError = 12, 0.01, 0.05
	folder := filepath.Join(b.scratch, fmt.Sprintf("%d runs, %d parameters, %d observables", runs, parameters, observables))
	check(os.MkdirAll(folder, 0o700))
	src := rng.New(1, "bench")
	directions := make([][]float64, ridges)
	for r := range directions {
		for j := range parameters {
			directions[r] = append(directions[r], src.NormFloat64()/math.Sqrt(float64(1+j)))
		}
	}
	simulate := func(u []float64, noise float64) []float64 {
		y := make([]float64, observables)
		for r, direction := range directions {
			height := 0.4 * math.Tanh(floats.Dot(direction, u)-floats.Sum(direction)/2) / float64(1+r)
			for j := range y {
				y[j] += height * math.Cos(math.Pi*float64(r)*(float64(j)+0.5)/float64(observables))
			}
		}
		for j := range y {
			y[j] = math.Exp(y[j]) + noise*src.NormFloat64()
		}
		return y
	}
	write := func(name, header string, rows int, row func(i int) string) {
		file := must(os.Create(filepath.Join(folder, name)))
		out := bufio.NewWriter(file)
		must(fmt.Fprintln(out, header))
		for i := range rows {
			must(fmt.Fprintln(out, row(i)))
		}
		check(out.Flush())
		check(file.Close())
	}
	join := func(n int, cell func(j int) string) string {
		cells := make([]string, n)
		for j := range cells {
			cells[j] = cell(j)
		}
		return strings.Join(cells, ",")
	}
	numbers := func(values []float64) string {
		return join(len(values), func(j int) string { return strconv.FormatFloat(values[j], 'g', 8, 64) })
	}
	inputs, outputs := join(parameters, func(j int) string { return fmt.Sprint("p", j) }), join(observables, func(j int) string { return fmt.Sprint("y", j) })

	write("ranges.csv", "name,low,high", parameters, func(j int) string { return fmt.Sprintf("p%d,0,1", j) })
	truth := make([]float64, parameters)
	floats.AddConst(0.4, truth)
	measured := simulate(truth, dataError)
	write("data.csv", "observable,value,sigma", observables, func(j int) string { return fmt.Sprintf("y%d,%.6g,%g", j, measured[j], dataError) })
	for _, set := range []struct {
		prefix string
		n      int
	}{{"", runs}, {"validation_", 100}} {
		x := design.RandomLatinHypercube(set.n, parameters, src)
		write(set.prefix+"design.csv", inputs, set.n, func(i int) string { return numbers(x.RawRowView(i)) })
		write(set.prefix+"outputs.csv", outputs, set.n, func(i int) string { return numbers(simulate(x.RawRowView(i), runNoise)) })
		errors := join(observables, func(int) string { return fmt.Sprint(runNoise) })
		write(set.prefix+"output_errors.csv", outputs, set.n, func(int) string { return errors })
	}
	return folder
}
