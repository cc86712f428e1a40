package table

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/glob"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Pair says what a JETSCAPE Prediction table predicts, where its headers do not.
type Pair struct {
	Prediction string    `yaml:"prediction" json:"prediction" jsonschema:"description=The file name of the Prediction table. Its table of errors follows it."`
	Data       string    `yaml:"data,omitempty" json:"data,omitempty" jsonschema:"description=The file name of its Data table."`
	X          []float64 `yaml:"x,omitempty" json:"x,omitempty" jsonschema:"description=Its rows are the bins whose x is within these two ends.,maxItems=2"`
	Runs       int       `yaml:"runs,omitempty" json:"runs,omitempty" jsonschema:"description=The design holds only its first so many runs."`
}

func (files RunFiles) checkPairs() error {
	for _, p := range files.Pairs {
		if !slices.ContainsFunc(files.Outputs, p.isFor) {
			return fault.Setting("runs.pairs", "%s is not among the outputs", quote(p.Prediction))
		} else if len(p.X) != 0 && len(p.X) != 2 || p.Runs < 0 {
			return fault.Setting("runs.pairs", "for %s, give x as [low, high] and runs as a count", quote(p.Prediction))
		}
	}
	return nil
}

func (p Pair) isFor(path string) bool { return filepath.Base(p.Prediction) == valuesName(path) }

var (
	// pairedName is Prediction__MODEL__OBS__values.dat or __errors.dat.
	pairedName = regexp.MustCompile(`(?i)^Prediction__(.*?)__(.+)__(values|errors)(\.\w+)$`)
	partSuffix = regexp.MustCompile(`(?i)(_+)(values|errors)(\.\w+)$`)
)

// valuesName is the name of a Prediction's file of values, given either of its files.
func valuesName(path string) string {
	if name := filepath.Base(path); !glob.Match("*_errors.*", fold(name)) {
		return name
	}
	return partSuffix.ReplaceAllString(filepath.Base(path), "${1}values$3")
}

// dataTable finds the Data table that names a Prediction's or a Covariance's bins:
// the one given, or else by the files' names or the header with the given key.
func (j *jetscapeTable) dataTable(key, given string) (*jetscapeTable, error) {
	folder, base := filepath.Split(j.file)
	var names []string
	if parts := pairedName.FindStringSubmatch(base); parts != nil {
		names = append(names, "Data__"+parts[2]+parts[4])
	}
	if pointer := j.text(key); pointer != "" {
		names = append(names, pointer, filepath.Base(pointer))
	}
	if rest, ok := strings.CutPrefix(base, "Prediction"); ok {
		names = append(names, "Data"+partSuffix.ReplaceAllString(rest, "$3"), "Data"+rest)
	}
	if given != "" {
		names = []string{given, filepath.Base(given)}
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
		WithFix("It was looked for as %s, in the same folder and in a folder Data next to it. Name a Prediction's under runs.pairs, as `data`.", listNames(lists.Distinct(names)))}
}

// noDataTable lets a scan of a folder tell a table without data from a bad one.
type noDataTable struct{ error }

func (e *noDataTable) Unwrap() error { return e.error }

// binsOf reads Data tables, whose groups are named as if they were read together.
func binsOf(tables []*jetscapeTable) ([][]datum, error) {
	groups, bins := groupsOf(tables), make([][]datum, len(tables))
	for i, j := range tables {
		set, err := j.data(groups[j.file])
		if err != nil {
			return nil, err
		}
		bins[i] = set.rows
	}
	return bins, nil
}

func namesOf(bins []datum) []string { return lists.Map(bins, func(d datum) string { return d.name }) }

// readPredictions turns tables of bins by runs into tables of runs by observables.
func readPredictions(tables []*jetscapeTable, pairs []Pair) ([]*runTable, error) {
	pairOf, data := make([]Pair, len(tables)), make([]*jetscapeTable, len(tables))
	for i, j := range tables {
		if k := slices.IndexFunc(pairs, func(p Pair) bool { return p.isFor(j.file) }); k != absent {
			pairOf[i] = pairs[k]
		}
		var err error
		if data[i], err = j.dataTable("data", pairOf[i].Data); err != nil {
			return nil, err
		}
	}
	bins, err := binsOf(data)
	parts := make([]*runTable, len(tables))
	for i := 0; i < len(tables) && err == nil; i++ {
		parts[i], err = tables[i].prediction(bins[i], pairOf[i])
	}
	return parts, err
}

func (j *jetscapeTable) prediction(bins []datum, pair Pair) (*runTable, error) {
	body, err := j.numbers()
	if err != nil {
		return nil, err
	}
	if len(pair.X) > 0 {
		bins = slices.DeleteFunc(bins, func(d datum) bool { return d.x < pair.X[0] || d.x > pair.X[1] })
	}
	rows, runs := body.Values.Dims()
	if rows != len(bins) {
		return nil, fault.At(j.file, 0, "there are %d rows here, but %d bins in the Data table", rows, len(bins)).
			WithFix("A Prediction has a row for each bin. If it has only some, give their range under runs.pairs, as `x: [low, high]`.")
	}
	ids := j.designPoints()
	if ids != nil && len(ids) != runs {
		return nil, fault.At(j.file, j.headers[runPrefix].line, "this line names %d design points, but the table has %d columns", len(ids), runs)
	}
	runs = min(runs, cmp.Or(pair.Runs, runs))
	t := &runTable{blank: make([]bool, runs), Matrix: &Matrix{
		File: j.file, Names: namesOf(bins), Values: mat.DenseCopyOf(body.Values.Slice(0, rows, 0, runs).T()), Lines: slices.Repeat(body.Lines[:1], runs),
	}}
	if ids != nil {
		t.ids, t.kind = ids[:runs], designPoint
	}
	return t, nil
}

func (j *jetscapeTable) designPoints() (ids []string) {
	for _, id := range j.headers[runPrefix].values {
		ids = append(ids, strings.TrimPrefix(fold(id), runPrefix))
	}
	return ids
}

func readCovarianceBlocks(tables []*jetscapeTable) ([]block, error) {
	var data []*jetscapeTable
	for _, j := range tables {
		first, errFirst := j.dataTable("data1", "")
		second, errSecond := j.dataTable("data2", "")
		if err := cmp.Or(errFirst, errSecond); err != nil {
			return nil, err
		}
		data = append(data, first, second)
	}
	bins, err := binsOf(data)
	if err != nil {
		return nil, err
	}
	blocks := make([]block, len(tables))
	for i, j := range tables {
		body, err := j.numbers()
		if err != nil {
			return nil, err
		}
		blocks[i], body.Names = block{Matrix: body, rows: namesOf(bins[2*i])}, namesOf(bins[2*i+1])
		if rows, columns := body.Values.Dims(); rows != len(blocks[i].rows) || columns != len(body.Names) {
			return nil, fault.At(j.file, 0, "the block is %d by %d, but its Data tables have %d and %d bins", rows, columns, len(blocks[i].rows), len(body.Names))
		}
		if !numeric.Finite(mat.Sum(body.Values)) {
			return nil, fault.At(j.file, 0, "the block has an entry that is missing or not finite")
		}
	}
	return blocks, nil
}
