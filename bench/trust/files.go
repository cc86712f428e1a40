package trust

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline/workflow"
)

// A column of a table gives the text of each row's cell.
type column struct {
	name string
	cell func(row int) string
}

func numbers(name string, values []float64) column {
	return column{name, func(i int) string { return strconv.FormatFloat(values[i], 'g', 10, 64) }}
}

func matrixColumns(names []string, m *mat.Dense) []column {
	columns := make([]column, len(names))
	for j, name := range names {
		columns[j] = numbers(name, mat.Col(nil, j, m))
	}
	return columns
}

func csv(rows int, columns []column) string {
	lines := make([][]string, 1+rows)
	for _, c := range columns {
		lines[0] = append(lines[0], c.name)
		for i := range rows {
			lines[1+i] = append(lines[1+i], c.cell(i))
		}
	}
	var text strings.Builder
	for _, cells := range lines {
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}

// write puts a trial into a folder as a user would: a workflow with default settings, and its
// tables. The truth is written beside them for study, and the workflow does not name it.
func (t *trial) write(dir string) error {
	var observables []string
	for _, group := range t.groups {
		for i := range t.x {
			observables = append(observables, fmt.Sprintf("%s_%02d", group, i))
		}
	}
	points, outputs, sd := t.simulate(len(observables), t.outputs(rng.New(t.seed, t.name+" realisations")), " runs")
	names, outputColumns, errorColumns := t.parameters.Names(), matrixColumns(observables, outputs), matrixColumns(observables, sd)
	if others := t.unmeasuredNames(); t.predicts {
		_, outputs, sd := t.simulate(len(others), t.unmeasured, " unmeasured runs")
		outputColumns, errorColumns = append(outputColumns, matrixColumns(others, outputs)...), append(errorColumns, matrixColumns(others, sd)...)
	}
	files := map[string]string{
		workflow.FileName: t.workflow(),
		"design.csv":      csv(t.runs, matrixColumns(names, t.parameters.FromUnit(points))),
		"outputs.csv":     csv(t.runs, outputColumns),
		"truth.csv":       csv(1, matrixColumns(names, mat.NewDense(1, len(names), t.values(t.truth)))),
		"data.csv": csv(len(observables), append([]column{
			{"observable", func(i int) string { return observables[i] }},
			{"group", func(i int) string { return t.groups[i/len(t.x)] }},
			numbers("x", slices.Repeat(t.x, len(t.groups))),
		}, t.data.columns...)),
	}
	if t.declared {
		files["output_errors.csv"] = csv(t.runs, errorColumns)
	}
	if t.related != nil {
		files["related_design.csv"], files["related_outputs.csv"] = t.relatedFiles(observables)
	}
	err := os.MkdirAll(dir, 0o750)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return err
}

// simulate makes the trial's design, in the unit cube, and its runs. A failed run's outputs are NaN.
func (t *trial) simulate(observables int, expected func(unit []float64) []float64, stream string) (points, outputs, sd *mat.Dense) {
	place := t.design
	if place == nil {
		place = design.LatinHypercube
	}
	points = place(t.runs, len(t.parameters), rng.New(t.seed, t.name+" design"))
	outputs = mat.NewDense(t.runs, observables, slices.Repeat([]float64{math.NaN()}, t.runs*observables))
	sd = mat.DenseCopyOf(outputs)
	src := rng.New(t.seed, t.name+stream)
	for i := range t.runs {
		for j, y := range expected(points.RawRowView(i)) {
			if t.noise != nil {
				y, sd.RawRowView(i)[j] = t.noise(y, src)
			}
			outputs.Set(i, j, y)
		}
	}
	return points, outputs, sd
}

func (t *trial) workflow() string {
	text := fmt.Sprintf("title: %s\nseed: %d\nparameters:\n", t.name, t.seed)
	for _, r := range t.parameters {
		text += fmt.Sprintf("  - name: %s\n    range: [%g, %g]\n", r.Name, r.Low, r.High)
		if r.Log {
			text += "    scale: log\n"
		}
	}
	text += "runs:\n  design: design.csv\n  outputs: outputs.csv\n"
	if t.declared {
		text += "  errors: output_errors.csv\n"
	}
	if t.related != nil {
		text += "related:\n  - runs: {design: related_design.csv, outputs: related_outputs.csv}\n"
	}
	text += "data:\n  file: data.csv\n"
	if t.realisation != nil {
		text += "  of: one-run\n"
	}
	for line := range strings.Lines(t.data.settings) {
		text += "  " + strings.TrimSuffix(line, "\n") + "\n"
	}
	return text
}
