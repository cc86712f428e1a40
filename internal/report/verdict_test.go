package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/pipeline/results"
)

func TestVerdictAndGravestFindingComeFirst(t *testing.T) {
	html, at := string(page(t, synthetic(1, 1, 20))), -1
	for _, text := range []string{"raised warnings", "piles up", "Widen the range", "2 runs failed", `<section id="results">`, "<table", "<svg", "seed: 1"} {
		next := strings.Index(html, text)
		if next <= at {
			t.Errorf("%q is missing or out of order", text)
		}
		at = next
	}
}

func TestBannerFollowsTheGravestFinding(t *testing.T) {
	single, compared := &Report{}, &Report{comparison: &results.Comparison{Result: &compare.Result{}}}
	for _, c := range []struct {
		r          *Report
		level      check.Level
		code, want string
	}{
		{single, check.Note, "emulator", "pass</span> Every check passed."},
		{single, check.Warn, "misfit", "warn</span> The model does not describe"},
		{single, check.Warn, "unfinished", "no result yet"},
		{single, check.Fail, "misfit", "fail</span> A check failed."},
		{single, check.Fail, "out-of-date", "out of date</span> These results are out of date.</p>"},
		{compared, check.Warn, "compared", "warn</span> This comparison has warnings."},
		{compared, check.Fail, "compared", "fail</span> One of the results failed"},
	} {
		c.r.Findings = []calibrate.Finding{{Level: check.Note}, {Level: c.level, Code: c.code}}
		if !bytes.Contains(page(t, c.r), []byte(c.want)) {
			t.Errorf("%s %s: the page lacks %q", c.level, c.code, c.want)
		}
	}
}

func TestMisfittingGroupsAreMarked(t *testing.T) {
	r := synthetic(1, 32, 20)
	for i, test := range []check.ChiSquare{{Chi2: 1, DOF: 20, P: 1}, {Chi2: 27, DOF: 8, P: 7e-4}, {Chi2: 35, DOF: 8, P: 3e-5}, {Chi2: 200, DOF: 8, P: 2e-37}} {
		r.systems[0].Fit.Groups = append(r.systems[0].Fit.Groups, check.Group{Name: fmt.Sprint("dN_dy_", i), ChiSquare: test})
	}
	svg := files(t, r, Export{Format: "svg", Figures: []string{"predictions"}})["predictions.svg"]
	shown := strings.Join(texts(t, svg), "")
	if strings.Count(shown, "fit:") != 2 || !strings.Contains(shown, "poor fit: χ² = 35") || !strings.Contains(shown, "gross misfit: χ² = 200") {
		t.Errorf("the figure reads %q", shown)
	}
	if frames := bytes.Count(svg, []byte(`stroke-width="20"`)); frames != 2 {
		t.Errorf("%d panels are framed", frames)
	}
}
