package table

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/glob"
	"github.com/emucal/emucal/internal/lists"
)

// Folder is what a folder of JETSCAPE tables holds.
type Folder struct {
	Runs              RunFiles
	Data, Covariances []string
	Measurements      *Measurements
	// Systems lists the groups of each collision system.
	Systems [][]string
	// Parameters have a Line if the design states their range, and otherwise a
	// range that is the design's extent, rounded outwards.
	Parameters []Range
	// Unpaired are the Data tables without a Prediction, and the reverse.
	Unpaired []string
	// Questions lists the Predictions that need a [Pair] in the workflow.
	Questions []Question
}

// Question is what the files leave open about a Prediction table.
type Question struct {
	Prediction string // the file's name
	NoData     bool   // its Data table is unknown
	// Rows is its number of rows, if those may be only some of the Data table's bins.
	Rows int
	// Runs is the design's length, if the Prediction goes on beyond that.
	Runs int
}

// ScanFolder pairs up the JETSCAPE tables in a folder and its subfolders Design,
// Data, Prediction and Covariance, and checks that they can be read. Where there
// are several designs, path must be one of them instead of the folder.
func ScanFolder(path string) (*Folder, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fault.At(path, 0, "cannot be read: %v", errors.Unwrap(err))
	}
	dir := path
	if !info.IsDir() {
		if dir = filepath.Dir(path); filepath.Base(dir) == "Design" {
			dir = filepath.Dir(dir)
		}
	}
	tables, err := jetscapeTablesIn(dir)
	if err != nil {
		return nil, err
	}
	design, err := chooseDesign(path, info.IsDir(), tables[jetscapeDesign])
	if err != nil {
		return nil, err
	}
	f := &Folder{Runs: RunFiles{Design: design.file}}
	predictions := tables[jetscapePrediction]
	if len(tables[jetscapeDesign]) > 1 {
		predictions = slices.DeleteFunc(predictions, func(j *jetscapeTable) bool { return !j.belongsTo(design) })
	}
	points, err := RunFiles{Design: design.file}.readDesign(design.headers["parameter"].values)
	if err != nil {
		return nil, err
	}
	data, err := f.pair(predictions, tables[jetscapeData], points)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 || len(f.Runs.Outputs) == 0 {
		return nil, fault.At(path, 0, "no Prediction table for %s has a Data table", filepath.Base(design.file))
	}
	for _, j := range tables[jetscapeCovariance] {
		f.Covariances = append(f.Covariances, j.file)
	}
	f.Systems = systemsOf(data)
	return f, f.read(design, points.Matrix)
}

func jetscapeTablesIn(dir string) (map[jetscapeKind][]*jetscapeTable, error) {
	tables := map[jetscapeKind][]*jetscapeTable{}
	for _, folder := range []string{".", "Design", "Data", "Prediction", "Covariance"} {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // most folders have no such subfolders
		for _, entry := range entries {
			name := fold(entry.Name())
			if entry.IsDir() || strings.HasPrefix(name, ".") || !glob.Match("*.dat", name) && !glob.Match("*.txt", name) {
				continue
			}
			d, err := load(filepath.Join(dir, folder, entry.Name()))
			if err != nil && matchAny([]string{"design*", "data_*", "prediction_*", "covariance_*"}, name) {
				return nil, err
			} else if err == nil {
				j := d.jetscape()
				tables[j.kind] = append(tables[j.kind], j)
			}
		}
	}
	return tables, nil
}

func chooseDesign(path string, isFolder bool, designs []*jetscapeTable) (*jetscapeTable, error) {
	var files []string
	for _, j := range designs {
		if isFolder && len(designs) == 1 || j.file == filepath.Clean(path) {
			return j, nil
		}
		files = append(files, j.file)
	}
	if isFolder && len(designs) > 1 {
		return nil, fault.At(path, 0, "there are %d designs here", len(designs)).WithFix("Give one of them in place of the folder: %s.", listNames(files))
	}
	return nil, fault.At(path, 0, "no JETSCAPE design is here: a .dat file that starts with `# Version 1.0` and `# Parameter NAME...`")
}

func (j *jetscapeTable) belongsTo(design *jetscapeTable) bool {
	name := filepath.Base(design.file)
	if parts := pairedName.FindStringSubmatch(filepath.Base(j.file)); parts != nil {
		return strings.EqualFold(name, "Design__"+parts[1]+parts[4])
	}
	return filepath.Base(j.text("design")) == name
}

// pair lists the predictions that have data, and returns those Data tables. If
// none has any, it lists all tables, for the workflow to pair.
func (f *Folder) pair(predictions, allData []*jetscapeTable, design *runTable) ([]*jetscapeTable, error) {
	dataOf := map[*jetscapeTable]*jetscapeTable{}
	for _, j := range predictions {
		data, err := j.dataTable("data", "")
		if _, lacking := errors.AsType[*noDataTable](err); err == nil {
			dataOf[j] = data
		} else if !lacking {
			return nil, err
		}
	}
	var paired []*jetscapeTable
	for _, j := range predictions {
		data := dataOf[j]
		switch {
		case data == nil && len(dataOf) > 0:
			f.Unpaired = append(f.Unpaired, j.file)
			continue
		case valuesName(j.file) != filepath.Base(j.file):
			f.Runs.Errors = append(f.Runs.Errors, j.file)
			continue
		case data != nil:
			if first := slices.IndexFunc(paired, func(other *jetscapeTable) bool { return other.file == data.file }); first != absent {
				return nil, fault.At(j.file, 0, "this table and %s both predict %s", f.Runs.Outputs[first], data.file).WithFix("Keep one model's predictions in the folder.")
			}
			paired = append(paired, data)
		}
		f.Runs.Outputs = append(f.Runs.Outputs, j.file)
		if err := f.ask(j, data, design); err != nil {
			return nil, err
		}
	}
	if len(dataOf) == 0 {
		paired = allData
	}
	f.Data = lists.Map(paired, func(j *jetscapeTable) string { return j.file })
	for _, j := range allData {
		if !slices.Contains(f.Data, j.file) {
			f.Unpaired = append(f.Unpaired, j.file)
		}
	}
	return paired, nil
}

// ask records what is open about a Prediction. Its Data table may be nil.
func (f *Folder) ask(j, data *jetscapeTable, design *runTable) error {
	body, err := j.numbers()
	if err != nil {
		return err
	}
	q := Question{Prediction: filepath.Base(j.file), NoData: data == nil, Rows: len(body.Lines)}
	if data != nil {
		set, err := data.data("")
		if err != nil {
			return err
		}
		if q.Rows >= len(set.rows) {
			q.Rows = 0
		}
	}
	ids, runs := j.designPoints(), len(design.Lines)
	if design.ids == nil && len(ids) > runs && slices.Equal(ids, lists.Generate(len(ids), strconv.Itoa)) {
		q.Runs = runs
	}
	if q.Rows > 0 || q.Runs > 0 {
		f.Questions = append(f.Questions, q)
	}
	return nil
}

func systemsOf(data []*jetscapeTable) [][]string {
	var systems [][]string
	groups, position := groupsOf(data), map[string]int{}
	for _, j := range data {
		system := j.text("system")
		if fields := strings.Split(j.stem(), "__"); len(fields) > 2 {
			system = fields[1] + fields[0]
		} else if system == "" {
			system = j.file
		}
		if _, known := position[system]; !known {
			position[system], systems = len(systems), append(systems, nil)
		}
		systems[position[system]] = append(systems[position[system]], groups[j.file])
	}
	return systems
}

func (f *Folder) read(design *jetscapeTable, points *Matrix) (err error) {
	if f.Measurements, err = ReadMeasurements(f.Data...); err != nil {
		return err
	}
	if len(f.Questions) == 0 {
		if _, err := ReadRuns(f.Runs, points.Names, f.Measurements.Observables); err != nil {
			return err
		}
	}
	stated, err := design.ranges()
	for column, name := range points.Names {
		r := extent(name, mat.Col(nil, column, points.Values))
		if i := slices.IndexFunc(stated, func(r Range) bool { return r.Name == name }); i >= 0 {
			r = stated[i]
		}
		f.Parameters = append(f.Parameters, r)
	}
	return err
}

// extent rounds the values' span outwards in its second digit, which recovers the
// round ends that designs are usually made with.
func extent(name string, values []float64) Range {
	r := Range{Name: name, Low: floats.Min(values), High: floats.Max(values)}
	if r.Low < r.High {
		step := math.Pow(10, math.Floor(math.Log10(r.High-r.Low))-1)
		const slack = 1e-9 // keeps a round end from moving out by a whole step
		r.Low, _ = parseNumber(fmt.Sprintf("%.12g", step*math.Floor(r.Low/step+slack)))
		r.High, _ = parseNumber(fmt.Sprintf("%.12g", step*math.Ceil(r.High/step-slack)))
	}
	return r
}
