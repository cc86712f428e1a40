package table_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/table"
)

func requestsFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var ballInputs = table.Inputs{Controls: []string{"R"}, Parameters: []string{"C"}}

func TestRowsAreRequests(t *testing.T) {
	const want = "[time[5] time[5] mass] [{R [0.1 0.1 0.4]}] [1.2 1.3 7] [0.01 0.01 1]"
	for name, text := range map[string]string{
		"clean":      "group,x,value,sigma,R\ntime,5,1.2,0.01,0.1\ntime,5.0,1.3,0.01,0.1\nmass,,7,1,0.4\n",
		"as saved":   "Drop tests\n\nr;Group;X;Value;Sigma\n0,1;time;5;1,2;0,01\n;;;;\n0,1;time;5e0;1,3;0,01\n0,4;mass;;7;1\n",
		"by name":    "observable,value,sigma,R\ntime[5],1.2,0.01,0.1\ntime[5],1.3,0.01,0.1\nmass,7,1,0.4\n",
		"both kinds": "observable,group,x,value,sigma,R\n,time,5,1.2,0.01,0.1\ntime[5],,,1.3,0.01,0.1\nmass,,,7,1,0.4\n",
	} {
		m, err := table.ReadDataFiles([]table.DataFile{{Path: requestsFile(t, text)}}, ballInputs)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := fmt.Sprint(m.Observables, m.Controls, m.Values, m.Stat); got != want || m.X[1] != 5 || m.Groups[1] != "time" {
			t.Errorf("%s: %s at %v in %q", name, got, m.X, m.Groups)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"group,x,value,sigma\ntime,5,1,1\n":               `:1: there is no column for "R"`,
		"group,value,sigma,R\ntime,1,1,1\n":               `:1: there is no column for "observable", nor`,
		"group,x,value,sigma,R\ntime,5,1,1,\n":            `:2: column "R" needs a finite number`,
		"group,x,value,sigma,R\ntime,inf,1,1,1\n":         `:2: column "x" needs a finite number`,
		"group,x,value,sigma,R\ntime,1,1,1,1\n,2,1,1,1\n": ":3: this row names no observable",
		"group,x,value,sigma,R,C\ntime,5,1,1,1,1\n":       `:1: the column "C" has the name of a parameter`,
	} {
		if _, err := table.ReadDataFiles([]table.DataFile{{Path: requestsFile(t, text)}}, ballInputs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, not %q", text, err, want)
		}
	}
	file := table.DataFile{Path: requestsFile(t, "group,x,value,sigma,R\ntime,5,1,1,1\n")}
	if _, err := table.ReadDataFiles([]table.DataFile{file, file}, ballInputs); err == nil {
		t.Error("a file that is listed twice counts twice")
	}
}

func TestRowsToPredictNeedNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"group,x,R,note\ntime,5.0,0.3,a\n\ntime,5,0.3,b\n":       "[time[5] time[5]] [NaN NaN] [NaN NaN] [[time 5.0 0.3 a] [time 5 0.3 b]]",
		"observable,R,value,sigma\nmass,0.3,,\nmass,0.3,7,0.5\n": "[mass mass] [NaN 7] [NaN 0.5] [[mass 0.3  ] [mass 0.3 7 0.5]]",
	} {
		rows, err := table.ReadRows(requestsFile(t, text), ballInputs)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(rows.Observables, rows.Values, rows.Stat, rows.Cells); got != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
}
