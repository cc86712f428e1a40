package simulator

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/table"
)

// The names that Dakota's own examples use, and that drivers often assume.
const (
	dakotaParameters = "params.in"
	dakotaResults    = "results.out"
)

func openDakota(_ context.Context, config Config, setup Setup) (Simulator, error) {
	d, err := config.Dakota.withFields()
	if err != nil {
		return nil, err
	}
	if len(d.Responses) == 0 {
		return nil, fault.Setting("simulator.dakota.responses", "must name the driver's results, in its order")
	}
	for _, name := range slices.Concat(setup.Parameters, d.Responses) {
		if strings.ContainsFunc(name, unicode.IsSpace) {
			return nil, fault.Setting("simulator.dakota", "Dakota's files cannot hold the name %q, which has a blank", name)
		}
	}
	if len(d.Driver) == 0 {
		return nil, fault.Setting("simulator.dakota.driver", "names no program")
	}
	argv := slices.Concat(config.driver(setup.Dir), []string{dakotaParameters, dakotaResults})
	p, err := newProgram("simulator.dakota.driver", argv, config, setup)
	if err != nil {
		return nil, err
	}
	p.observables, p.ignoreStatus = d.Responses, true // as Dakota does
	p.env = []string{
		"DAKOTA_PARAMETERS_FILE=" + dakotaParameters, "DAKOTA_RESULTS_FILE=" + dakotaResults,
		"PATH=.:" + setup.Dir + ":" + os.Getenv("PATH"),
	}
	p.parametersFile, p.results = dakotaParameters, []string{dakotaResults}
	p.parameters = func(point []float64, seed uint64) ([]byte, error) {
		return d.parameters(setup.Parameters, point, seed), nil
	}
	p.read = func(files runFiles) (Output, error) {
		text, err := files.text(dakotaResults)
		if err != nil {
			return Output{}, err
		}
		return d.results(text)
	}
	return p, nil
}

// withFields gives each value of a field a response, named as Dakota does: v_1, v_2, …
func (d Dakota) withFields() (*Dakota, error) {
	for _, name := range slices.Sorted(maps.Keys(d.Fields)) {
		i, length := slices.Index(d.Responses, name), d.Fields[name]
		if i < 0 || length < 1 || length > maxPoints {
			return nil, fault.Setting("simulator.dakota.fields."+name, "must be among the responses, with a length from 1 to %d", maxPoints)
		}
		d.Responses = slices.Concat(d.Responses[:i], numbered(name, length), d.Responses[i+1:])
	}
	return &d, nil
}

// driver returns a Dakota driver's command. As under Dakota, a name without a
// slash is looked for in the run's folder and in dir before it is on PATH.
func (c Config) driver(dir string) []string {
	argv := slices.Clone(c.Dakota.Driver)
	if len(argv) == 0 || strings.Contains(argv[0], "/") {
		return argv
	}
	_, notOnPath := exec.LookPath(argv[0])
	_, notBeside := exec.LookPath(filepath.Join(dir, argv[0]))
	// A file that is not executable gets its own message, unless PATH has a program.
	if slices.Contains(c.inputNames(), argv[0]) || notBeside == nil || notOnPath != nil && isFile(filepath.Join(dir, argv[0])) {
		argv[0] = "./" + argv[0]
	}
	return argv
}

// parameters writes a request for the values alone. The evaluation's number is
// the run's seed, as drivers of noisy models take theirs from it.
func (d *Dakota) parameters(names []string, point []float64, seed uint64) []byte {
	var text bytes.Buffer
	line := func(value any, tag, apreproTag string) {
		if d.Aprepro {
			fmt.Fprintf(&text, "%20s{ %-15s = %22v }\n", "", apreproTag, value)
		} else {
			fmt.Fprintf(&text, "%43v %s\n", value, tag)
		}
	}
	item := func(value any, tag string) { line(value, tag, tag) }

	line(len(names), "variables", "DAKOTA_VARS")
	for j, name := range names {
		item(fmt.Sprintf("%.16e", point[j]), name)
	}
	line(len(d.Responses), "functions", "DAKOTA_FNS")
	for i, name := range d.Responses {
		item(1, fmt.Sprintf("ASV_%d:%s", i+1, name))
	}
	line(len(names), "derivative_variables", "DAKOTA_DER_VARS")
	for j, name := range names {
		item(j+1, fmt.Sprintf("DVV_%d:%s", j+1, name))
	}
	line(len(d.Components), "analysis_components", "DAKOTA_AN_COMPS")
	for i, component := range d.Components {
		if d.Aprepro {
			component = `"` + component + `"`
		}
		item(component, fmt.Sprintf("AC_%d:%s", i+1, filepath.Base(d.Driver[0])))
	}
	line(seed, "eval_id", "DAKOTA_EVAL_ID")
	line(0, "metadata", "DAKOTA_METADATA")
	return text.Bytes()
}

// results reads "value [label]" for each response. As in Dakota the order
// decides, except that values labelled with the responses' own names follow them.
func (d *Dakota) results(text string) (Output, error) {
	words := strings.Fields(text)
	if len(words) > 0 && strings.HasPrefix(strings.ToLower(words[0]), "fail") {
		return Output{}, failuref("its %s reports a failure: %.80q", dakotaResults, strings.TrimSpace(text))
	}
	var (
		values []float64
		labels []string
	)
	for _, word := range words {
		if word[0] == '[' {
			break // derivatives, which some drivers write unasked
		}
		if value, err := table.ParseNumber(word); err == nil {
			values, labels = append(values, value), append(labels, "")
		} else if last := len(labels) - 1; last >= 0 && labels[last] == "" && !strings.EqualFold(word, "fail") {
			labels[last] = word
		} else {
			return Output{}, failuref("in its %s, %v", dakotaResults, err)
		}
	}
	if _, foreign := firstAbsent(labels, d.Responses); !foreign && len(labels) == len(d.Responses) {
		return Output{Names: labels, Values: values}, nil
	}
	return Output{Names: d.Responses, Values: values}, nil
}
