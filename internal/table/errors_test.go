package table_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/emucal/emucal/internal/table"
)

// expectErrors checks for the errors as errorsOf shows them, or else for a refusal.
func expectErrors(t *testing.T, text, want string) {
	t.Helper()
	m, err := checked(file(t, text))
	switch {
	case !strings.HasPrefix(want, "["):
		refused(t, err, want)
	case err != nil:
		t.Errorf("%s\n%v", text, err)
	default:
		same(t, text, errorsOf(m), want)
	}
}

func TestErrorColumns(t *testing.T) {
	for _, c := range []struct{ labels, cells, want string }{
		{"stat,sigma", "1,10", "[10] []"},
		{"Total,Stat. err", "10,1", "[10] []"},
		{"staterr,uncertainty", "9.5,10", "[10] []"},
		{"stat,lumi_sys", "1,10", "[1] [lumi=[10]]"},
		{"stat,lumiSys,norm,eff_err", "1,2,3,4", "[1] [lumiSys=[2] norm=[3] eff=[4]]"},
		{"sigma_stat,sigma_syst", "1,10", "[1] [other=[10]]"},
		{"stat,systematic uncertainty", "1,10", "[1] [uncertainty=[10]]"},
		{"stat,sys,sigma", "3,4,5", "[3] [other=[4]]"},
		{"stat,sys,sigma", "3,4,13", "added in quadrature"},
		{"stat,sys,sigma", "4,4,4", "added in quadrature"},
		{"sys,total", "4,5", "[3] [other=[4]]"},
		{"stat,sigma", ",5", "[5] []"},
		{"stat,sys_a,sys_lumi,total", "3,4,4,5", "[3] [a=[4] lumi=[4]]"},
		{"stat,sys_a,sys_b,sys_total,total", "12,3,4,5,13", "[12] [a=[3] b=[4]]"},
		{"stat,sys_total", "1,2", "[1] [total=[2]]"},
		{"err_low,err_high", "1,3", "[2] []"},
		{"+stat,-stat,sys_a_up,sys_a_down", "1,-3,-2,4", "[2] [a=[-3]]"},
		{"sigma,x_err,xerr,system,status,n_total,error_type", "1,2,2,2,2,2,none at all", "[1] []"},
		{"stat,sys_scale", "10%,10%", "[2] [scale=[-2]]"},
		{"stat,sys_a (%)", "1,10%", "[1] [a (%)=[-2]]"},
		{"stat,sigma", "10,1", `less than its part "stat"`},
		{"sigma,total", "1,-1", "negative"},
		{"stat,sys_lumi,sigma", "1,2,10", `may or may not include "sys_lumi"`},
		{"stat,sys_a,sys_b,sys_total", "1,1,1,5", "may or may not include"},
		{"stat,sys_a", ",1", "no error"},
		{"stat,sys_a [%]", "1,10", "as in 4%"},
		{"rel_err", "0.1", "may not be a standard deviation"},
		{"stat,variance", "1,4", "may not be a standard deviation"},
	} {
		expectErrors(t, fmt.Sprintf("observable,value,%s\na,-20,%s\n", c.labels, c.cells), c.want)
	}
}

// hepdataOf writes a variable whose values are all 100. A bin is a list of
// errors, each "label=size" or "label=plus/minus", separated by "|".
func hepdataOf(bins ...string) string {
	text := "dependent_variables:\n- header: {name: y}\n  values:\n"
	for _, bin := range bins {
		text += "  - value: 100\n    errors:\n"
		for e := range strings.SplitSeq(bin, "|") {
			label, size, _ := strings.Cut(e, "=")
			if plus, minus, twoSided := strings.Cut(size, "/"); twoSided {
				text += fmt.Sprintf("    - {label: '%s', asymerror: {plus: '%s', minus: '%s'}}\n", label, plus, minus)
			} else {
				text += fmt.Sprintf("    - {label: '%s', symerror: %s}\n", label, size)
			}
		}
	}
	return text
}

func TestStatisticalErrorsAreNeverSources(t *testing.T) {
	for _, label := range []string{
		"stat", " stat.", "Statistical uncertainty", "(stat)", `$\sigma_{stat}$`, `$\delta_{\mathrm{stat.}}$`, `$\pm$ stat`, "σ_stat", "err_stat", "MC stat",
		"stat,MC", "total stat", "Stat.+Sys.A", "sys A + stat", `stat $\oplus$ uncorr. syst`, "stat. and uncorrelated sys.", "stat+sys", "total", "Total error", "",
	} {
		expectErrors(t, hepdataOf(label+"=3|norm=2"), "[3] [norm=[2]]")
	}
	for _, label := range []string{"static_field", "AbsoluteStat", "JES_stat", "uncor", "Sys.B+C"} {
		name := strings.TrimPrefix(label, "Sys.")
		expectErrors(t, hepdataOf("stat=3|"+label+"=2"), "[3] ["+name+"=[2]]")
	}
}

func TestHEPDataErrors(t *testing.T) {
	for bins, want := range map[string]string{
		"=2|=3":                                  "[0] [error_1=[2] error_2=[3]]",
		"stat=2|=3|sys,MC stat=1":                "[2] [error=[3] MC_stat=[1]]",
		"Stat.=3|stat,MC=4":                      "[5] []",
		"stat=3|total=5":                         "[5] []",
		"stat=3|sys=4|total=5":                   "[3] [other=[4]]",
		"stat=3|sys=4|stat+sys=5|lumi=1":         "[3] [other=[4] lumi=[1]]",
		"stat=3|sys=4|total=13":                  "[12.37] [other=[4]]",
		"stat=4|sys=4|total=4":                   "[4] [other=[4]]",
		"tot=1|lumi=10":                          "[1] [lumi=[10]]",
		"tot=1|model=10":                         "[1] [model=[10]]",
		"stat=4|total=5|lumi=4.5":                "[5] [lumi=[4.5]]",
		"total (excl. lumi)=5|lumi=3":            "[5] [lumi=[3]]",
		"total incl. lumi=5|lumi=3":              "[4] [lumi=[3]]",
		"stat=3|lumi=4|total=5":                  "[3] [lumi=[4]]",
		"stat=1|a=3|b=4|syst (total)=5":          "[1] [a=[3] b=[4]]",
		"stat=1|a=3|b=4|lumi=4|sys,total=5":      "[1] [a=[3] b=[4] lumi=[4]]",
		"stat=1|sys,total=5|lumi=2":              "[1] [total=[5] lumi=[2]]",
		"stat=1|JES 1=3|JES 2=4|JES total=5|b=1": "[1] [JES_1=[3] JES_2=[4] b=[1]]",
		"stat=1|a=3|b=4|sys=5":                   "[1] [a=[3] b=[4] other=[5]]",
		"stat=1|a=3|b=4|sys=5;stat=1|a=6|b=8|sys=10;stat=1|a=5|b=12|sys=13": "[1 1 1] [a=[3 6 5] b=[4 8 12]]",
		"total=5|model=2":              "may or may not include",
		"stat=1|a=1|b=1|total syst.=5": "may or may not include",
		"stat=6|total=5":               "less than its part",

		"s=1/3;s=3/1;s=2;s=/4":       "[0 0 0 0] [s=[2 2 2 4]]",
		"s=3/-1;s=-3%/1%;s=1/3;s=/4": "[0 0 0 0] [s=[2 -2 -2 -4]]",
		"s=1/3;s=-1/-3;s=3/1":        "[0 0 0] [s=[2 -2 2]]",
	} {
		expectErrors(t, hepdataOf(strings.Split(bins, ";")...), want)
	}
}

// Whichever totals a table adds to a whole breakdown, in whichever order, the
// errors stay those of the breakdown.
func TestTotalsChangeNothing(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		labels := []string{"stat", "sys,a", "sys,b", "lumi", "sys,total", "total", "total (excl. lumi)"}
		order := rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6}[:rapid.IntRange(4, 7).Draw(r, "labels")]).Draw(r, "order")
		var bins []string
		var want []float64
		for range rapid.IntRange(1, 4).Draw(r, "bins") {
			e := rapid.SliceOfN(rapid.Float64Range(0.1, 10), 4, 4).Draw(r, "errors")
			sys := math.Hypot(e[1], e[2])
			e = append(e, sys, math.Hypot(math.Hypot(e[0], sys), e[3]), math.Hypot(e[0], sys))
			var cells []string
			for _, k := range order {
				cells = append(cells, fmt.Sprintf("%s=%.3g", labels[k], e[k]))
			}
			bins, want = append(bins, strings.Join(cells, "|")), append(want, e[5])
		}
		m, err := checked(file(t, hepdataOf(bins...)))
		if err != nil {
			r.Fatal(err)
		}
		for i, total := range want {
			if len(m.Systematics) != 3 || math.Abs(m.Total(i)/total-1) > 0.01 {
				r.Fatalf("%q gives %s", bins, errorsOf(m))
			}
		}
	})
}

func TestUnclearErrorsMatterOnlyIfSelected(t *testing.T) {
	m := must(table.ReadMeasurements(file(t, hepdataOf("total=5|model=2")), file(t, cleanData)))
	refused(t, m.CheckErrors(), "may or may not")
	if err := must(m.Select(table.Selection{Groups: []string{"v"}})).CheckErrors(); err != nil {
		t.Error(err)
	}
}

func TestEachColumnIsDescribed(t *testing.T) {
	m := must(checked(file(t, "observable,value,stat,sys_lumi,sys_eff,sigma,note\na,100,3,4%,0,5,new\nb,100,3,,4,5,\n")))
	var uses []string
	for _, c := range must(m.Select(table.Selection{Observables: []string{"a"}})).Columns {
		uses = append(uses, c.Column+": "+c.Use)
	}
	same(t, "uses", strings.Join(uses, "\n"), `observable: name of the observable
value: measured value
note: ignored
stat: statistical error
sys_lumi: systematic error lumi
sys_eff: systematic error eff
sigma: total error; equals its parts in quadrature, which are used`)
	same(t, "in percent", fmt.Sprint(m.Relative), "[true false]")
}
