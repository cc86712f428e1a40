package simulator

import (
	"strings"
	"testing"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
)

func wantVerdict(t *testing.T, input string, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && (!fault.IsInput(err) || !strings.Contains(err.Error(), words)) {
		t.Errorf("%s gave %v, want %q", input, err, words)
	}
}

func TestMisspeltPlaceholders(t *testing.T) {
	space := design.Space{{Name: "a", High: 1}, {Name: "rate", High: 1}}
	for text, words := range map[string]string{
		"r={Rate}":               "The nearest is {rate}",
		"Rate = {Rate} # fixed":  "The nearest is {rate}",
		"r={rate":                "The nearest is {rate}",
		"go {rtae} now":          "The nearest is {rate}",
		"go {rat:.3f} now":       "The nearest is {rate}",
		"go { rate } now":        "The nearest is {rate}",
		"go {rate} {RATE}":       "The nearest is {rate}",
		"{rate} Seed {Seed}":     "The nearest is {seed}",
		"{rate} {worklow}/table": "The nearest is {workflow}",
		"r = {decay};":           "Nothing fills in {rate}",
		"go ${rate}":             "Write {rate} for the parameter",
		"go {rate:10.4F}":        "no format",
		"go {rate:F10.4}":        "no format",
		"go {rate:%g}":           "no format",
		"go {rate:.3}":           "no format",
		"go {rate!r}":            "no format",
		"{rate} {seed:.1f}":      "no format",

		"{print}":                                "",
		"/x/ {next} {n++} {print $1} END {exit}": "",
		"rate={rate}; echo ${rate} ${RATE:-1} ${HOME} {x,y}":    "",
		"{rate} v2{2} {c} \\mathrm{GeV} {rate: 1} {\"a\": 1}":   "",
		"rates = [{rate}]; speed = 1; print(f'{rates}{speed}')": "",
		"p = load('parameters.json'); print(f'y={Rate!r}')":     "",
		"the program reads its parameters by itself":            "",
	} {
		setup := workflowDir(t, map[string]string{"card": "\n" + text})
		for _, config := range []Config{
			{Command: []string{"true", "{a}", text}},
			{Dakota: &Dakota{Driver: []string{"true", "{a}"}, Responses: []string{"y"}}, Templates: map[string]string{"in": "card"}},
		} {
			err := config.CheckPlaceholders(setup.Dir, space)
			wantVerdict(t, text, err, words)
			if config.Dakota != nil && words != "" {
				wantRefusal(t, config, Setup{Dir: setup.Dir, Parameters: space.Names()}, "line 2 of card")
			}
		}
	}
}

func TestAShellKeepsItsVariables(t *testing.T) {
	s := open(t, Config{Command: shell("a={a}; echo y ${a} >outputs.txt")}, workflowDir(t, nil))
	if output, err := s.Run(t.Context(), []float64{0.5, 1}, 1); err != nil || output.Values[0] != 0.5 {
		t.Errorf("got %v, %v", output, err)
	}
}

func TestFormatsThatRoundAParameterAway(t *testing.T) {
	for _, c := range []struct {
		text  string
		k     design.Range
		words string
	}{
		{"{k:10.4f}", design.Range{Low: 1e-6, High: 9e-6}, "Write {k:10.3e}"},
		{"{k:10.3e}", design.Range{Low: 1e-6, High: 9e-6}, ""},
		{"{k:.4f}", design.Range{Low: 1e-6, High: 1}, ""},
		{"{k:.4f}", design.Range{Low: 1e-6, High: 1, Log: true}, "0.0000 to 1.0000"},
		{"{k:.3g}", design.Range{Low: 1000, High: 1001}, "Write {k:.6e}"},
		{"{k:.1f}", design.Range{High: 1}, "too coarsely"},
		{"{k:.2f}", design.Range{High: 1}, ""},
		{"{k} --tag={k:.1f}", design.Range{High: 1}, ""},
		{"{k:d}", design.Range{Low: 1, High: 3}, ""},
		{"{k:d}", design.Range{Low: 0.1, High: 0.4}, "0 to 0"},
	} {
		c.k.Name = "k"
		wantVerdict(t, c.text, Config{Command: []string{"model", c.text}}.CheckPlaceholders("", design.Space{c.k}), c.words)
	}
}
