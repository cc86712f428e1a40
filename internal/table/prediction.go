package table

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
)

// pairedName is Prediction__MODEL__OBS__values.dat or __errors.dat.
var pairedName = regexp.MustCompile(`(?i)^Prediction__(.*?)__(.+)__(values|errors)(\.\w+)$`)

// dataTable finds the Data table that names a Prediction's or a Covariance's bins:
// by the pairing of file names, or else by the header with the given key.
func (j *jetscapeTable) dataTable(key string) (*jetscapeTable, error) {
	folder, base := filepath.Split(j.file)
	var names []string
	if parts := pairedName.FindStringSubmatch(base); parts != nil {
		names = append(names, "Data__"+parts[2]+parts[4])
	}
	if pointer := j.text(key); pointer != "" {
		names = append(names, pointer, filepath.Base(pointer))
	}
	if rest, ok := strings.CutPrefix(base, "Prediction"); ok {
		names = append(names, "Data"+rest)
	}
	for _, name := range names {
		for _, place := range []string{".", "../Data", "Data", ".."} {
			path := filepath.Join(folder, place, name)
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				continue
			}
			d, err := load(path)
			if err != nil {
				return nil, err
			}
			if data := d.jetscape(); data.kind == jetscapeData {
				return data, nil
			}
		}
	}
	return nil, &noDataTable{fault.At(j.file, j.headers[key].line, "the Data table that names this file's bins is missing").
		WithFix("Put it in the same folder, or in a folder Data next to it. It was looked for as %s.", listNames(slices.Compact(names)))}
}

// noDataTable lets a scan of a folder tell a table without data from a bad one.
type noDataTable struct{ error }

func (e *noDataTable) Unwrap() error { return e.error }

// binNames returns the observables of the Data table that each of the keys of
// each table points to, in that order.
func binNames(tables []*jetscapeTable, keys ...string) ([][]string, error) {
	var pointedTo []*jetscapeTable
	for _, j := range tables {
		for _, key := range keys {
			data, err := j.dataTable(key)
			if err != nil {
				return nil, err
			}
			pointedTo = append(pointedTo, data)
		}
	}
	groups := groupsOf(pointedTo)
	names := make([][]string, len(pointedTo))
	for i, j := range pointedTo {
		data, err := j.data(groups[j.file])
		if err != nil {
			return nil, err
		}
		for _, d := range data {
			names[i] = append(names[i], d.name)
		}
	}
	return names, nil
}

// readPredictions turns tables of bins by runs into tables of runs by observables.
func readPredictions(tables []*jetscapeTable) ([]*Matrix, error) {
	names, err := binNames(tables, "data")
	if err != nil {
		return nil, err
	}
	parts := make([]*Matrix, len(tables))
	for i, j := range tables {
		body, err := j.numbers()
		if err != nil {
			return nil, err
		}
		bins, runs := body.Values.Dims()
		if bins != len(names[i]) {
			return nil, fault.At(j.file, 0, "there are %d rows here, but %d bins in the Data table", bins, len(names[i])).
				WithFix("A Prediction has a row for each bin and a column for each run.")
		}
		parts[i] = &Matrix{
			File: j.file, Names: names[i], Values: mat.DenseCopyOf(body.Values.T()),
			Lines: slices.Repeat(body.Lines[:1], runs), blank: make([]bool, runs),
		}
		if ids := j.headers[runPrefix]; ids.values != nil {
			if len(ids.values) != runs {
				return nil, fault.At(j.file, ids.line, "this line names %d design points, but the table has %d columns", len(ids.values), runs)
			}
			parts[i].ids.designPoints = true
			for _, id := range ids.values {
				parts[i].ids.values = append(parts[i].ids.values, strings.TrimPrefix(fold(id), runPrefix))
			}
		}
	}
	return parts, nil
}

func readCovarianceBlocks(tables []*jetscapeTable) ([]block, error) {
	names, err := binNames(tables, "data1", "data2")
	if err != nil {
		return nil, err
	}
	blocks := make([]block, len(tables))
	for i, j := range tables {
		body, err := j.numbers()
		if err != nil {
			return nil, err
		}
		blocks[i], body.Names = block{body, names[2*i]}, names[2*i+1]
		if rows, columns := body.Values.Dims(); rows != len(blocks[i].rows) || columns != len(body.Names) {
			return nil, fault.At(j.file, 0, "the block is %d by %d, but its Data tables have %d and %d bins", rows, columns, len(blocks[i].rows), len(body.Names))
		}
		if !isFinite(mat.Sum(body.Values)) {
			return nil, fault.At(j.file, 0, "the block has an entry that is missing or not finite")
		}
	}
	return blocks, nil
}

// Pair says what a JETSCAPE Prediction table predicts, where its headers do not.
type Pair struct {
	Prediction string    `yaml:"prediction" json:"prediction" jsonschema:"description=The file name of the Prediction table. Its table of errors follows it."`
	Data       string    `yaml:"data,omitempty" json:"data,omitempty" jsonschema:"description=The file name of its Data table."`
	X          []float64 `yaml:"x,omitempty" json:"x,omitempty" jsonschema:"description=Its rows are the bins whose x is within these two ends.,maxItems=2"`
	Runs       int       `yaml:"runs,omitempty" json:"runs,omitempty" jsonschema:"description=The design holds only its first so many runs."`
}
