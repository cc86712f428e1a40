package simulator

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator/internal/extract"
)

const (
	defaultOutputs = "outputs.txt"
	stdout         = "stdout"
)

// reader is a [Source] made ready for use.
type reader struct {
	file, prefix string
	extract      extract.Func
}

func openCommand(_ context.Context, config Config, setup Setup) (Simulator, error) {
	p, err := newProgram("simulator.command", config.Command, config, setup)
	if err != nil {
		return nil, err
	}
	sources := config.Outputs
	if len(sources) == 0 {
		sources = []Source{{}}
	}
	readers := make([]reader, len(sources))
	for i, source := range sources {
		if readers[i], err = source.reader(fmt.Sprintf("simulator.outputs[%d]", i)); err != nil {
			return nil, err
		}
		if readers[i].file != stdout {
			p.results = append(p.results, readers[i].file)
		}
	}
	p.parametersFile = "parameters.json"
	p.parameters = func(point []float64, _ uint64) ([]byte, error) {
		text, err := json.MarshalIndent(setup.named(point), "", "  ")
		return append(text, '\n'), err
	}
	p.read = func(files runFiles) (Output, error) { return readResults(files, readers) }
	return p, nil
}

func (s Source) reader(key string) (reader, error) {
	r := reader{file: s.File, prefix: s.Prefix}
	if r.file == "" {
		if r.file = defaultOutputs; s.Patterns != nil {
			r.file = stdout
		}
	}
	var err error
	switch {
	case !filepath.IsLocal(r.file):
		return r, fault.Setting(key+".file", "%q is not inside the run's folder", r.file).
			WithFix("Runs would read each other's results: have the program write into the folder where it starts.")
	case s.JSON && s.Column != "", s.Patterns != nil && (s.JSON || s.Column != ""):
		return r, fault.Setting(key, "takes only one of json, column and patterns")
	case s.Column == "" && (s.Error != "" || s.Label != ""):
		return r, fault.Setting(key, "error and label need a column")
	case s.Column != "" && s.Label == "" && s.Prefix == "":
		return r, fault.Setting(key, "the rows of the column need names").
			WithFix("Add `label:` with the column of names, or `prefix: y` to name them y0, y1, …")
	case s.Column != "":
		r.extract = extract.Column(s.Column, s.Error, s.Label)
	case s.Patterns != nil:
		if r.extract, err = extract.Patterns(s.Patterns); err != nil {
			return r, fault.Setting(key+".patterns", "%v", err)
		}
	case s.JSON || filepath.Ext(r.file) == ".json":
		r.extract = extract.JSON
	case r.file == stdout:
		r.extract = extract.LinesAmongText
	default:
		r.extract = extract.Lines
	}
	return r, nil
}

func readResults(files runFiles, readers []reader) (Output, error) {
	var output Output
	for _, r := range readers {
		text, err := files.text(r.file)
		if err != nil {
			return Output{}, err
		}
		found, err := r.extract(text)
		if err != nil {
			return Output{}, failuref("in its %s, %v", r.file, err)
		}
		if len(found) == 0 {
			return Output{}, failuref("its %s holds no values", r.file)
		}
		for _, v := range found {
			output.Names = append(output.Names, r.prefix+v.Name)
			output.Values = append(output.Values, v.Value)
			output.Errors = append(output.Errors, v.Error)
		}
	}
	if !slices.ContainsFunc(output.Errors, func(e float64) bool { return !math.IsNaN(e) }) {
		output.Errors = nil
	}
	return output, nil
}
