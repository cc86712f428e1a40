package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/table"
)

const hepdataYAML = `independent_variables:
- header: {name: PT, units: GeV}
  values: [{low: 1, high: 3}, {low: 3, high: 9}, {low: 9, high: .inf}]
dependent_variables:
- header: {name: RAA}
  qualifiers: [{name: SQRT(S), value: 200, units: GeV}, {name: CENTRALITY, value: 0-10}]
  values:
  - {value: 0.5, errors: &first [{symerror: 4%, label: stat}, {asymerror: {plus: '', minus: -0.02}, label: 'sys,eff'}]}
  - {value: '-'}
  - value: 8e-1
    errors:
    - {asymerror: {plus: 0.3, minus: -0.1}, label: stat}
    - {symerror: -0.05, label: 'sys,eff'}
- header: {name: RAA}
  qualifiers: [{name: SQRT(S), value: 200, units: GeV}, {name: THE
      CENTRALITY, value: 40-50}]
  values:
  - {value: 1, errors: *first}
  - {value: ''}
  - {value: -}
`

const hepdataCSV = `#: table_doi: 10.0/none
#: description: Two centralities, with a description
that runs on, over lines.

#: keyword reactions: AU AU --> PI0 X, P P --> X
#: SQRT(S) [GeV],,,200
#: CENTRALITY,,,0-10
PT [GeV],PT [GeV] LOW,PT [GeV] HIGH,RAA,stat +,stat -,"sys,eff +","sys,eff -"
2.0,1,3,0.5,4%,-4%,,-0.02
6.0,3,9,-,0,0,0,0

inf,9,inf,0.8,0.3,-0.1,-0.05,0.05

#: SQRT(S) [GeV],,,200
#: CENTRALITY,,,40-50
PT [GeV],PT [GeV] LOW,PT [GeV] HIGH,RAA,stat +,stat -,"sys,eff +","sys,eff -"
2.0,1,3,1,4%,-4%,,-0.02
6.0,3,9,,0,0,0,0
inf,9,inf,-,0,0,0,0
`

func TestHEPDataInBothForms(t *testing.T) {
	older := "#: data_license: CC0, a URL\n" + strings.ReplaceAll(hepdataCSV,
		`PT [GeV],PT [GeV] LOW,PT [GeV] HIGH,RAA,stat +,stat -,"sys,eff +","sys,eff -"`,
		`'PT [GeV]','PT [GeV] LOW','PT [GeV] HIGH','RAA','stat +','stat -','sys,eff +','sys,eff -'`)
	for _, text := range []string{hepdataYAML, hepdataCSV, older, "sep=,\r\n" + strings.ReplaceAll(hepdataCSV, "\n", ",,\r\n"), strings.ReplaceAll(older, "\n", ",\n")} {
		path := file(t, text)
		same(t, text[:12], describe(must(table.ReadMeasurements(path))),
			"[RAA_0-10[1-3] RAA_0-10[9-inf] RAA_40-50[1-3]] [RAA_0-10 RAA_0-10 RAA_40-50] y=[0.5 0.8 1] x=[2 9 2] stat=[0.02 0.2 0.04] [eff=[0.02 -0.05 0.02]]")

		renamed := must(table.ReadDataFiles([]table.DataFile{{Path: path, Groups: []string{"central", "mid"}}}, table.Inputs{}))
		same(t, "renamed", fmt.Sprint(renamed.Observables), "[central[1-3] central[9-inf] mid[1-3]]")
		_, err := table.ReadDataFiles([]table.DataFile{{Path: path, Groups: []string{"central"}}}, table.Inputs{})
		refused(t, err, "1 names for the 2 variables")
	}
}

func oneBin(errors string) string {
	return `{"dependent_variables": [{"header": {"name": "cross section"}, "values": [{"value": 10, "errors": [` + errors + `]}]}]}`
}

func TestHEPDataCSVNamesAsYAMLDoes(t *testing.T) {
	const yaml = `independent_variables: [{header: {name: x}, values: [{value: i}, {value: ii}]}]
dependent_variables:
- header: {name: C, units: '[fm]^2'}
  qualifiers: [{name: '$p^{a,b}$', value: 5}, {name: cut, value: ''}, {name: range, value: '(0, 1)'}]
  values: [{value: 1, errors: [{symerror: +1%, label: ''}]}, {value: --, errors: [{symerror: --}]}]
- header: {name: C, units: '[fm]^2'}
  qualifiers: [{name: '$p^{a,b}$', value: 5}, {name: cut, value: tight}, {name: range, value: '(1, 2)'}]
  values: [{value: ''}, {value: 2}]
- header: {name: ''}
  values: [{value: 3}, {value: 4}]
`
	const csv = `#: name: T
#: $p^{a,b}$,5
#: cut,
#: range,(0, 1)
x,C [[fm]^2], +, -
i,1,+1%,-+1%
ii,--,--,--

#: $p^{a,b}$,5
#: cut,tight
#: range,(1, 2)
x,C [[fm]^2]
i,
ii,2

x,
i,3
ii,4
`
	for _, text := range []string{yaml, csv} {
		m := must(table.ReadMeasurements(file(t, text)))
		same(t, text[:9], fmt.Sprint(m.Observables, m.Values, m.Stat), "[C_(0,_1)[i] C_tight_(1,_2)[ii] y[i] y[ii]] [1 2 3 4] [0.01 NaN NaN NaN]")
	}
}

func TestHEPDataCovariance(t *testing.T) {
	const text = "#: name: Table 2\nPT,PT LOW,PT HIGH,PT,PT LOW,PT HIGH,Covariance\n6,3,9,6,3,9,9\n2,1,3,6,3,9,1\n2,1,3,2,1,3,4\n"
	observables := []string{"RAA[1-3]", "RAA[3-9]"}
	same(t, "covariance", numbers(must(covarianceOf(t, []string{file(t, text)}, observables))), "[4 1 1 9]")
	for bad, cause := range map[string]string{
		strings.Replace(text, "Covariance", "Correlation", 1): "named as a correlation",
		text + "2,1,3,2,1,3,4\n":                              "twice",
		hepdataCSV:                                            "two independent variables",
	} {
		_, err := covarianceOf(t, []string{file(t, bad)}, observables)
		refused(t, err, cause)
	}
	_, err := covarianceOf(t, []string{file(t, text)}, append(observables, "v2[1-3]"))
	refused(t, err, "several groups")
}

func TestBadHEPData(t *testing.T) {
	many := func(alias string) string { return "[" + strings.Repeat(alias+",", 2000) + "]" }
	bomb := "dependent_variables:\n- &v {values: [&b {value: 1, errors: [&e {symerror: 1}]}]}\n" +
		"- {values: [&B {value: 1, errors: " + many("*e") + "}]}\n- &V {values: " + many("*B") + "}\n" + strings.Repeat("- *V\n", 2000)
	for text, cause := range map[string]string{
		strings.Replace(hepdataYAML, "8e-1", "<0.8", 1):                  `t.csv:10: "<0.8"`,
		strings.Replace(hepdataYAML, "  - {value: ''}\n", "", 1):         "has 2 values",
		strings.Replace(hepdataYAML, "{value: ''}", "{valeu: 1}", 1):     "no `value`",
		strings.Replace(hepdataCSV, ",0.3,-0.1,", ",0.3,", 1):            "7 cells",
		oneBin(`{symerror: large}`):                                      "not a number",
		oneBin(`{symerror: 1, label: "sys,a"}, {symerror: 1, label: a}`): "both the source",
		"dependent_variables: []\n":                                      "no values",
		"dependent_variables: " + strings.Repeat("[", 100_000):           "cannot be read",
		bomb: "alias",
		"#: name: T\nx,y,stat +,stat -,sys +\n1,1,1,1,1\n":        "pairs",
		"#: name: T\nx,y,stat +,stat -,z\n1,1,1,1,1\n":            "side by side",
		"#: name: T\n#: E,8,8\nx,y,z,stat +,stat -\n1,1,1,1,1\n":  "side by side",
		"#: name: T\n#: E,,,8,8\nx,x LOW,x HIGH,y,z\n1,1,1,1,1\n": "side by side",
		oneBin(`{symerorr: 1}`):                                   "unknown key",
		oneBin(`{asymerror: 1}`):                                  "expected the keys",
		"#: name: Table 1\n":                                      "no header",
	} {
		_, err := checked(file(t, text))
		refused(t, err, cause)
	}
}
