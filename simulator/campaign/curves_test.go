package campaign

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/simulator"
)

// solver returns a campaign on awk statements that write out.dat, given the parameter p.
func solver(t *testing.T, statements string, source simulator.Source, needed ...string) Campaign {
	source.File = "out.dat"
	return Campaign{
		Dir: t.TempDir(), Jobs: 1,
		Config: simulator.Config{Command: []string{"sh", "-c", "awk -v p={x} 'BEGIN { " + statements + " }' > out.dat"}, Outputs: simulator.Sources{source}},
		Setup:  simulator.Setup{Dir: t.TempDir(), Parameters: []string{"x"}, Needed: needed},
	}
}

// ownSteps is v = sin t up to t = 3, in steps that depend on p.
func ownSteps(format string) string {
	return `for (i = 0; (t = i * (0.1 + p / 100)) < 3; i++) printf "` + format + `\n", t, sin(t)`
}

func TestCurvesComeOnOneGrid(t *testing.T) {
	for name, c := range map[string]struct {
		statements string
		source     simulator.Source
	}{
		"column":   {`print "time v"; ` + ownSteps("%g %.12g"), simulator.Source{Column: "v", X: "time"}},
		"numbered": {ownSteps("%g %.12g"), simulator.Source{Column: "2", X: "1", Prefix: "v"}},
		"long":     {ownSteps("v,%g,%.12g"), simulator.Source{Column: "3", X: "2", Label: "1"}},
		"lines":    {ownSteps("v[%g] %.12g"), simulator.Source{}},
		"patterns": {ownSteps("at %g: %.12g"), simulator.Source{X: "t", Patterns: map[string]string{"v": `at (?P<t>\S+): (\S+)`}}},
		"records":  {`print "["; ` + ownSteps(`{\"t\": %g, \"v\": %.12g},`) + `; print "{}]"`, simulator.Source{JSON: true, X: "t"}},
	} {
		t.Run(name, func(t *testing.T) {
			campaign := solver(t, c.statements, c.source, "v[0.25]", "v[2.5]")
			points, seeds := line(4)
			for range 2 { // the second time from the journal
				results, err := campaign.Run(t.Context(), points, seeds)
				if err != nil || results.Failures != nil || len(results.Observables) < 25 {
					t.Fatal(err, results)
				}
				for j, name := range results.Observables {
					_, x, _ := curve.Parse(name)
					for i := range seeds {
						if off := math.Abs(results.Values.At(i, j) - math.Sin(x)); !(off <= 3*results.Interpolation[j]+1e-11) || results.Interpolation[j] > 1e-4 {
							t.Fatalf("%s is off by %g in run %d, with an estimate of %g", name, off, i, results.Interpolation[j])
						}
					}
				}
			}
			if journal, _ := os.ReadFile(filepath.Join(campaign.Dir, journalName)); strings.Contains(string(journal), `"v[`) {
				t.Error("the journal names each point")
			}
			campaign.AtNeeded = true
			if results, err := campaign.Run(t.Context(), points, seeds); err != nil || math.Abs(results.Values.At(3, 1)-math.Sin(2.5)) > 1e-5 {
				t.Error(err, results)
			}
		})
	}
}

func TestARunThatEndsEarlyHasFailed(t *testing.T) {
	campaign := solver(t, `for (t = 2 + p; t >= 0; t--) print t, t * t`, simulator.Source{Column: "2", X: "1", Prefix: "v"}, "v[3.5]")
	points, seeds := line(7)
	results, err := campaign.Run(t.Context(), points, seeds)
	if err != nil || len(results.Failures) != 2 || !strings.Contains(results.Failures[1].Reason, "does not reach v[3.5]") ||
		strings.Join(results.Observables, " ") != "v[0] v[1] v[2] v[3] v[4]" || results.Interpolation != nil {
		t.Fatal(err, results)
	}
	campaign.Setup.Needed = []string{"v[9]"}
	if _, err := campaign.Run(t.Context(), points, seeds); err == nil || !strings.Contains(err.Error(), "v[9]") {
		t.Error(err)
	}
}

func TestRowsMustLineUp(t *testing.T) {
	second, third := simulator.Source{Column: "2", Prefix: "y"}, simulator.Source{Column: "3", Prefix: "y"}
	for _, c := range []struct {
		row     string
		source  simulator.Source
		refusal string
	}{
		{`print i * (1 + p) / 8, 1`, second, "`x: 1`"},
		{`{ if (!i) print "# step time v"; print i, i * i * (1 + p), 1 }`, third, "`x: time`"},
		{`print i, i * (1 + p) / 8, 1`, third, "`x: 2`"},
		{`if (i < 6 + p) print 0, 1`, second, "one run has 6 of them and another 7"},
		{`{ print "t" i, i * (1 + p); print "y" i, 1 }`, simulator.Source{}, "`x: t`"},
		{`if (i < 6 + p) print i / 2, 1`, second, ""},
		{`print i / 2, i * (1 + p), 1`, third, ""},
		{`print i, i * i * (1 + p), 1`, third, ""},
	} {
		campaign := solver(t, "for (i = 0; i < 10; i++) "+c.row, c.source, "y1", "y4")
		points, seeds := line(4)
		for range 2 {
			if _, err := campaign.Run(t.Context(), points, seeds); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: %v", c.row, err)
			}
		}
		if ledger, _ := readLedger(filepath.Join(campaign.Dir, journalName)); c.refusal != "" && len(ledger.records) > 3 {
			t.Errorf("%s: all the runs were spent", c.row)
		}
		campaign.Config.ByIndex = true
		if _, err := campaign.Run(t.Context(), points, seeds); err != nil {
			t.Error(err)
		}
	}
}
