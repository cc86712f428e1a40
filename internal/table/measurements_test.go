package table_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/emucal/emucal/internal/table"
)

const cleanData = "observable,value,sigma,group,x\nv[0-5],1.25,0.05,v,2.5\nv[5-10],-0.0015,0.5,v,7.5\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanData) }
	for name, text := range map[string]string{
		"clean":                  cleanData,
		"byte order mark":        "\ufeff" + cleanData,
		"UTF-16":                 must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))),
		"CRLF":                   replace("\n", "\r\n"),
		"CR":                     replace("\n", "\r"),
		"no last line end":       strings.TrimSpace(cleanData),
		"tabs":                   replace(",", "\t"),
		"aligned with tabs":      replace(",value", "\t\tvalue", ",", "\t"),
		"blanks":                 replace(",", "   ", "\n", " \n "),
		"blanks and quotes":      replace(",v,", ` "v" `, ",", " "),
		"semicolons":             replace(",", ";"),
		"decimal commas":         replace(",", ";", ".", ","),
		"quoted decimal commas":  "observable,value,sigma,group,x\nv[0-5],\"1,25\",\"0,05\",v,\"2,5\"\nv[5-10],\"-0,0015\",\"0,5\",v,\"7,5\"\n",
		"blank after separators": replace(",", ", "),
		"separator at the end":   replace("\n", ",\n"),
		"title":                  "The value of each observable, 2011\n\n" + cleanData,
		"title with a quote":     "\"Run 1 data\n" + cleanData,
		"export details":         "sep=,\nRows,2,,,\nVersion,3,,,\n,,,,\n" + cleanData,
		"comments":               "# observable and value\n" + replace("v[5-10]", "# next\nv[5-10]"),
		"commented header":       "# " + replace(",", " "),
		"empty rows":             replace("\n", "\n\n,,,,\n  \n"),
		"header in capitals":     replace("observable,value,sigma,group,x", "Observable,VALUE,Sigma,Group,X"),
		"Fortran":                replace("1.25", "0.125E+01", "-0.0015", "-1.5D-03"),
		"typeset minus":          replace("-0.0015", "−1.5e−3"),
		"percentage":             replace("0.05", "4%"),
		"plus-minus sign":        replace("0.05", "± 4 %"),
		"other columns":          ",x,note,sigma,value,system,group,observable\n0,2.5,\"two\nlines, really\",0.05,1.25,PbPb,v,v[0-5]\n1,7.5,,0.5,-0.0015,PbPb,v,v[5-10]\n",
	} {
		t.Run(name, func(t *testing.T) {
			m, err := table.ReadMeasurements(file(t, text))
			if err != nil {
				t.Fatal(err)
			}
			same(t, name, describe(m), "[v[0-5] v[5-10]] [v v] y=[1.25 -0.0015] x=[2.5 7.5] stat=[0.05 0.5] []")
		})
	}
}

func TestStatAndSourcesReplaceSigma(t *testing.T) {
	m := must(table.ReadMeasurements(
		file(t, "observable,value,sigma,stat,sys_lumi,Syst eff,sys\na,10,13,3,40%,,-12\n"),
		file(t, "observable,value,SYS_LUMI\nb,1,2\n"),
	))
	same(t, "two files", describe(m), "[a b] [ ] y=[10 1] x=[NaN NaN] stat=[3 0] [lumi=[4 2] eff=[0 0] other=[-12 0]]")
	if total := m.Total(0); math.Abs(total-13) > 1e-12 {
		t.Errorf("total error %v, want 13", total)
	}
}

func TestAMeasuredTotalIsKept(t *testing.T) {
	same(t, "values", fmt.Sprint(must(checked(file(t, "observable,value,sigma\na,1,3\nb,2,4\ntotal,3,5\n"))).Values), "[1 2 3]")
}

func TestBadMeasurements(t *testing.T) {
	const header = "observable,value,sigma\n"
	for text, parts := range map[string][]string{
		header + "a,1,1\n\nb,1,1\na,2,1\n":                 {"t.csv:5", `"a" is named twice`, "t.csv:2"},
		header + "a,1,1\nb,1,0\n":                          {"t.csv:3", `"b" is zero`},
		header + "a,1,\n":                                  {"t.csv:2", "no error"},
		header + "a,1,-1\n":                                {"negative"},
		header + "a,1,inf\n":                               {"infinite"},
		header + "a,,1\n":                                  {"t.csv:2", `"value" needs a finite number`},
		header + "a,1,1\nb,2,1\nTotal,3,2\n,,\n":           {"t.csv:4", "sums up"},
		header + "a,1,1\nb,2,1\nMean:,1.5,\n":              {"t.csv:4", "sums up"},
		header + ",1,1\n":                                  {"names no observable"},
		header + "a,about 3,1\n":                           {`"about 3"`},
		header + "a,1_0,1\n":                               {`"1_0"`},
		header + "a,1,5,0,1\n":                             {"5 cells", "decimal point"},
		header + "a,1\n":                                   {"2 cells"},
		header + "a,\"1,601\",60\n":                        {"decimals or thousands"},
		header + "a,\"1,601.5\",60\n":                      {"thousands"},
		header + ",GeV,GeV\na,1,1\n":                       {"t.csv:2", `"GeV"`},
		"observable;value;sigma\na;1.601;0,5\n":            {"thousands"},
		"observable,value,sigma,sys_a\na,1,1,1\n":          {`may or may not include "sys_a"`},
		"observable,value,stat,sys_a,sys a\na,1,1,1,1\n":   {`both the source`},
		"observable,value,sigma,sigma\na,1,1,1\n":          {`two columns are named "sigma"`},
		"observable,valeu,sigma\na,1,1\n":                  {`no column for "value"`, `nearest is "valeu"`},
		"1,2,3\n4,5,6\n":                                   {"no line names the columns"},
		header:                                             {"no rows"},
		" \n":                                              {"empty"},
		"PK\x03\x04\x00":                                   {"neither text nor"},
		"observable,value" + strings.Repeat(",c", 200_000): {"limit"},
	} {
		_, err := checked(file(t, text))
		refused(t, err, parts...)
	}
	_, err := table.ReadMeasurements("no-such-file.csv")
	refused(t, err, "no-such-file.csv", "no such file")
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	path := file(t, cleanData)
	if err := os.Truncate(path, 2<<30+1); err != nil {
		t.Fatal(err)
	}
	_, err := table.ReadMeasurements(path)
	refused(t, err, "limit")
}

func TestSelection(t *testing.T) {
	m := must(table.ReadMeasurements(file(t, "observable,value,group,x\nv2[0-5],1,v2,2.5\nv2[5-10],1,v2,7.5\nv3[0-5],1,v3,2.5\nN,1,total,\n")))
	for want, s := range map[string]table.Selection{
		"v2[0-5] v2[5-10] v3[0-5] N": {},
		"v2[0-5] v2[5-10] v3[0-5]":   {Groups: []string{"v?"}},
		"v2[0-5] v3[0-5]":            {Observables: []string{"*[0-5]"}},
		"v2[5-10]":                   {Exclude: []string{"total"}, X: []float64{5, 7.5}},
		"v2[0-5] N":                  {Exclude: []string{"v3", "v2[5-10]"}},
	} {
		same(t, "selection", strings.Join(must(m.Select(s)).Observables, " "), want)
	}
	for want, s := range map[string]table.Selection{
		"data.select.groups: nothing": {Groups: []string{"v4"}},
		"none of the 4":               {Groups: []string{"v2"}, X: []float64{8, 9}},
		"has no x":                    {X: []float64{0, 9}},
		"[low, high]":                 {X: []float64{1}},
	} {
		_, err := m.Select(s)
		refused(t, err, want)
	}
}
