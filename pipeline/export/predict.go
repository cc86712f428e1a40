package export

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// ReadPoints reads a table of points at which to predict, and counts those
// outside the parameters' ranges. Its columns have the workflow's names for the
// parameters, or else the system's own. It may leave out all the controls, if there are data to set them.
func ReadPoints(s *workflow.System, path string) (points *mat.Dense, outside int, err error) {
	space := s.Space()
	m, err := readColumns(s, path, space.Names())
	if free := calibrate.Space(calibrate.WithoutControls(s.Parameters)); err != nil && len(free) < len(space) && s.Data != nil {
		sets := func(p calibrate.Parameter) bool { return table.HasColumn(path, free.Names(), p.Name, s.Rename[p.Name]) }
		if !slices.ContainsFunc(calibrate.Controls(s.Parameters), sets) {
			space = free
			m, err = readColumns(s, path, space.Names())
		}
	}
	if err != nil {
		return nil, 0, err
	}
	for i, line := range m.Lines {
		point := m.Values.RawRowView(i)
		for j, r := range space {
			if r.Log && point[j] <= 0 {
				return nil, 0, fault.At(path, line, "%s has a log scale, so it cannot be %v", r.Name, point[j])
			}
		}
		if !contains(space, point) {
			outside++
		}
	}
	return m.Values, outside, nil
}

// readColumns prefers the workflow's names, which exported draws have, since those may also include the system's own.
func readColumns(s *workflow.System, path string, names []string) (*table.Matrix, error) {
	m, err := table.ReadPoints(path, lists.Map(names, func(own string) string { return cmp.Or(s.Rename[own], own) }))
	if err != nil && len(s.Rename) > 0 {
		return table.ReadPoints(path, names)
	}
	return m, err
}

func contains(space design.Space, point []float64) bool {
	for j, r := range space {
		if point[j] < r.Low || point[j] > r.High {
			return false
		}
	}
	return true
}

// View returns the emulator of a system's predictions, and their names in the data's order. With the
// controls among its parameters it predicts each output, and without them each row of the data.
func View(f *results.Folder, s *workflow.System, withControls bool) (_ emulator.Emulator, names []string, _ error) {
	model, errModel := f.Emulator(s)
	requests, err := f.Requests(s)
	if err = cmp.Or(errModel, err); err != nil {
		return nil, nil, err
	}
	if requests.Outputs == nil {
		requests.Outputs = model.Basis().Observables
	}
	if withControls {
		requests = calibrate.Requests{Outputs: requests.DistinctOutputs()}
	}
	view, err := emulator.View(model, requests)
	return view, requests.Names(), err
}

// chunkRows is the number of lines that one worker makes at a time: about 2 MB.
const chunkRows = 1 << 14

// Predictions writes the emulator's prediction of the simulator's mean in the format
// csv or arrow, with a row for each point and observable, in the data's order. Points without
// the controls are taken at each row of the data. Memory does not grow with the number of points.
func Predictions(ctx context.Context, w io.Writer, f *results.Folder, s *workflow.System, points *mat.Dense, format string) error {
	view, names, err := View(f, s, points.RawMatrix().Cols == len(s.Space()))
	if err != nil {
		return err
	}
	columns, err := predictedColumns(view.Basis().Observables, names)
	if err != nil {
		return err
	}
	if format == "arrow" {
		return arrowPredictions(ctx, w, view, columns, points)
	}
	if _, err := io.WriteString(w, "point,observable,mean,sd,q05,q95\n"); err != nil {
		return err
	}
	const batch = 16 // the emulator's fastest multiple
	n := linalg.Rows(points)
	size := batch * max(1, chunkRows/len(columns)/batch)
	texts := make([][]byte, 2*runtime.GOMAXPROCS(0))
	for start := 0; start < n; start += size * len(texts) {
		if err := ctx.Err(); err != nil {
			return err
		}
		chunks := min(len(texts), (n-start+size-1)/size)
		parallel.Each(chunks, func(i int) {
			from := start + i*size
			prediction := emulator.Predict(view, linalg.RowRange(points, from, min(n, from+size)))
			texts[i] = appendPredictions(texts[i][:0], from, columns, prediction)
		})
		for _, text := range texts[:chunks] {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func arrowPredictions(ctx context.Context, w io.Writer, e emulator.Emulator, columns []predictedColumn, points *mat.Dense) error {
	file := store.NewEncoder(w)
	n := linalg.Rows(points)
	size := max(1, 16*chunkRows/len(columns))
	for from := 0; from < n; from += size {
		p := emulator.Predict(e, linalg.RowRange(points, from, min(n, from+size)))
		var (
			numbers []int64
			names   []string
			values  [4][]float64
			t       store.Table
		)
		for i := range linalg.Rows(p.Mean) {
			for _, c := range columns {
				numbers, names = append(numbers, int64(from+i)), append(names, c.name)
				for k, m := range [...]*mat.Dense{p.Mean, p.SD, p.Q05, p.Q95} {
					values[k] = append(values[k], m.At(i, c.index))
				}
			}
		}
		t.Add("point", numbers)
		t.Add("observable", names)
		for k, name := range []string{"mean", "sd", "q05", "q95"} {
			t.Add(name, values[k])
		}
		if err := cmp.Or(ctx.Err(), file.Write(t)); err != nil {
			return err
		}
	}
	return file.Close()
}

// predictedColumn is a column of the emulator's predictions, with its name as a CSV cell.
type predictedColumn struct {
	index int
	name  string
	cell  []byte
}

// predictedColumns returns the columns with the given names.
func predictedColumns(emulated, names []string) ([]predictedColumn, error) {
	index := lists.Places(emulated)
	var cell bytes.Buffer
	quoter := table.NewWriter(&cell)
	columns := make([]predictedColumn, len(names))
	for i, name := range names {
		cell.Reset()
		quoter.Text(name).EndRow()
		if err := quoter.Flush(); err != nil {
			return nil, err
		}
		columns[i] = predictedColumn{index[name], name, slices.Clone(bytes.TrimSuffix(cell.Bytes(), []byte("\n")))}
	}
	return columns, nil
}

func appendPredictions(text []byte, first int, columns []predictedColumn, p emulator.Prediction) []byte {
	var number []byte
	for i := range linalg.Rows(p.Mean) {
		number = append(strconv.AppendInt(number[:0], int64(first+i), 10), ',')
		rows := [...][]float64{p.Mean.RawRowView(i), p.SD.RawRowView(i), p.Q05.RawRowView(i), p.Q95.RawRowView(i)}
		for _, c := range columns {
			text = append(append(text, number...), c.cell...)
			for _, row := range rows {
				text = strconv.AppendFloat(append(text, ','), row[c.index], 'g', -1, 64)
			}
			text = append(text, '\n')
		}
	}
	return text
}
