package simulator

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numpy"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/simulator/internal/extract"
)

const (
	defaultOutputs = "outputs.txt"
	stdout         = "stdout"
)

// reader is a [Source] made ready for use.
type reader struct {
	Source
	extract extract.Func
	// along reads the same values as extract, each named by its x.
	along extract.Func
	// labelled is set for the default, a file of labelled lines.
	labelled bool
	// others are the columns of the file that are outputs.
	others []string
}

// readers prepares the sources, which are under the given key of the workflow.
func (s Sources) readers(key string) ([]reader, error) {
	if len(s) == 0 {
		s = Sources{{}}
	}
	readers := make([]reader, len(s))
	for i, source := range s {
		var err error
		if readers[i], err = source.reader(fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return nil, err
		}
		for _, other := range s {
			if other.File == source.File {
				readers[i].others = append(readers[i].others, other.Column, other.Error)
			}
		}
	}
	return readers, nil
}

func (s Source) reader(key string) (reader, error) {
	r := reader{Source: s}
	if r.File == "" {
		if r.File = defaultOutputs; s.Patterns != nil {
			r.File = stdout
		}
	}
	var err error
	switch {
	case !filepath.IsLocal(r.File):
		return r, fault.Setting(key+".file", "%q is not inside the run's folder", r.File).
			WithFix("Runs would read each other's results: have the program write into the folder where it starts.")
	case s.JSON && s.Column != "", s.Patterns != nil && (s.JSON || s.Column != ""):
		return r, fault.Setting(key, "takes only one of json, column and patterns")
	case s.Column == "" && (s.Error != "" || s.Label != ""):
		return r, fault.Setting(key, "error and label need a column")
	case s.Column != "" && s.X != "" && s.Label == "" && s.curveName() == "":
		return r, fault.Setting(key, "the curve needs a name").WithFix("Add `prefix: y`, or give the column by its heading.")
	case s.Column != "" && s.X == "" && s.Label == "" && s.Prefix == "":
		return r, fault.Setting(key, "the rows of the column need names").
			WithFix("Add `x:` with the column of a curve's coordinate, `label:` with the column of names, or `prefix: y` to name them y0, y1, …")
	case s.Column != "":
		if r.extract = extract.Column(s.Column, s.Error, s.Label); s.X != "" {
			r.along = extract.Column(s.Column, s.Error, s.X)
		}
	case s.Patterns != nil:
		if r.extract, err = extract.Patterns(s.Patterns); s.X != "" {
			r.extract, err = extract.Points(s.Patterns, s.X)
		}
		if err != nil {
			return r, fault.Setting(key+".patterns", "%v", err)
		}
	case s.JSON || filepath.Ext(r.File) == ".json":
		r.extract = extract.JSON
	case r.File == stdout:
		r.extract = extract.LinesAmongText
	default:
		r.extract, r.labelled = extract.Lines, true
	}
	return r, nil
}

// curveName is the prefix and the column's heading.
func (s Source) curveName() string {
	if _, err := strconv.Atoi(s.Column); err == nil {
		return s.Prefix
	}
	return s.Prefix + s.Column
}

func readResults(files runFiles, readers []reader) (Output, error) {
	var all Output
	for _, r := range readers {
		text, err := files.text(r.File)
		if err != nil {
			return Output{}, err
		}
		one, err := r.read(text)
		if err != nil {
			return Output{}, failuref("in its %s, %v", r.File, err)
		}
		if len(one.Values)+len(one.Curves) == 0 {
			return Output{}, failuref("its %s holds no values", r.File)
		}
		all.Names, all.Values, all.Errors = append(all.Names, one.Names...), append(all.Values, one.Values...), append(all.Errors, one.Errors...)
		all.Curves, all.Coordinates = append(all.Curves, one.Curves...), append(all.Coordinates, one.Coordinates...)
	}
	all.Errors = knownErrors(all.Errors)
	for i, c := range all.Curves {
		all.Curves[i].Errors = knownErrors(c.Errors)
	}
	return all, nil
}

// knownErrors returns nil in place of errors that are all NaN.
func knownErrors(errors []float64) []float64 {
	if slices.ContainsFunc(errors, func(e float64) bool { return !math.IsNaN(e) }) {
		return errors
	}
	return nil
}

func (r reader) read(text string) (o Output, err error) {
	if format := table.Hierarchical(text); format != "" {
		return o, fmt.Errorf("the format is %s, which is read through Python: load it with h5py or xarray in a function, and give that to the Python package `emucal` as the simulator", format)
	}
	if numpy.Is(text) {
		arrays, err := numpy.Read([]byte(text))
		if err != nil {
			return o, err
		} else if r.Column == "" {
			r.extract = func(string) ([]extract.Value, error) { return arrayValues(arrays), nil }
		} else {
			text = arrayTable(arrays, r.Column)
		}
	}
	if r.along != nil {
		return r.readCurves(text)
	}
	found, err := r.extract(text)
	if err != nil || len(found) == 0 {
		return o, err
	}
	for _, v := range found {
		o.Names, o.Values, o.Errors = append(o.Names, v.Name), append(o.Values, v.Value), append(o.Errors, v.Error)
	}
	switch {
	case r.X != "" && r.Patterns != nil:
		o = o.withCurves(curve.Find(o.Names))
	case r.X != "":
		o, err = o.along(Grid{Output: r.X})
	case r.Column != "" && r.Label == "":
		if name, x := extract.Coordinate(text, r.Column, r.Error, r.others); x != nil {
			o.Coordinates = []Coordinate{newCoordinate(r.Prefix+"0", name, x)}
		}
	}
	o.Names = lists.Map(o.Names, func(name string) string { return r.Prefix + name })
	for i := range o.Curves {
		o.Curves[i].Name = r.Prefix + o.Curves[i].Name
	}
	return o, err
}

// readCurves reads a column as one curve, or as one for each label.
func (r reader) readCurves(text string) (o Output, err error) {
	points, err := r.along(text)
	labelled := points
	if r.Label != "" && err == nil {
		if labelled, err = r.extract(text); len(labelled) != len(points) {
			err = cmp.Or(err, fmt.Errorf("some rows lack %s or %s", r.Label, r.X))
		}
	}
	if err != nil {
		return o, err
	}
	places := map[string]int{}
	for i, v := range points {
		name := r.curveName()
		if r.Label != "" {
			name = r.Prefix + labelled[i].Name
		}
		x, err := table.ParseNumber(v.Name)
		if err != nil {
			return o, fmt.Errorf("for the x of row %d, %w", i+1, err)
		}
		if _, seen := places[name]; !seen {
			places[name], o.Curves = len(o.Curves), append(o.Curves, Curve{Name: name})
		}
		c := &o.Curves[places[name]]
		c.X, c.Values, c.Errors = append(c.X, x), append(c.Values, v.Value), append(c.Errors, v.Error)
	}
	return o, nil
}
