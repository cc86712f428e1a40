package trust

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
)

// table prints scores in Markdown, and counts the targets that they miss.
type table struct {
	out    io.Writer
	missed int
}

func (t *table) line(cells ...string) { fmt.Fprintf(t.out, "| %s |\n", strings.Join(cells, " | ")) }

func (t *table) header(names ...string) {
	t.line(names...)
	t.line(slices.Repeat([]string{"---"}, len(names))...)
}

func (t *table) scoreHeader() {
	t.header("problem", "parameters, runs", "pass", "inside 90%", "predictions inside", "over 4 sd", "false findings", "width / exact", "emulator's share", "CPU s a trial")
}

// scoreRow prints one score. Truths that are far off are too rare to judge but over all problems, in the last row.
func (t *table) scoreRow(name, size string, s score, seconds float64, last bool) {
	coverage, predicted, findings := "–", "–", "not sound"
	if s.passed > 0 {
		coverage = t.mark(fmt.Sprintf("%.3f ± %.3f", s.coverage, s.coverageError), s.missesCoverage())
	}
	if s.predictions > 0 {
		predicted = t.mark(fmt.Sprintf("%.2f of %d", s.predicted, s.predictions), s.missesPredictions())
	}
	if s.sound > 0 {
		findings = t.mark(fmt.Sprintf("%d of %d", s.falselyFlagged, s.sound), s.missesFalseFindings())
		for _, code := range slices.Sorted(maps.Keys(s.byCode)) {
			findings += fmt.Sprintf(", `%s` %d", code, s.byCode[code])
		}
	}
	t.line(name, size, fmt.Sprintf("%d of %d", s.passed, s.trials), coverage, predicted, t.mark(fmt.Sprint(s.farOff), last && s.missesFarOff()),
		findings, figure(s.width), figure(s.emulatorShare), figure(seconds/float64(s.trials)))
}

func (t *table) mark(cell string, missed bool) string {
	if !missed {
		return cell
	}
	t.missed++
	return "**" + cell + " (missed)**"
}

func figure(x float64) string {
	if math.IsNaN(x) {
		return "–"
	}
	return fmt.Sprintf("%.2f", x)
}

// badTrials lists the trials with a truth far off, whatever their verdict, or with a false finding.
func (t *table) badTrials(outcomes []outcome) {
	t.header("problem", "seed", "worst pull", "verdict", "findings", "emulator's share")
	for _, o := range outcomes {
		if !o.farOff() && o.falseFindings() == nil {
			continue
		}
		var codes []string
		for _, f := range o.findings {
			codes = append(codes, f.Code)
		}
		pull, parameter := o.worstPull()
		t.line(o.name, fmt.Sprint(o.seed), fmt.Sprintf("%+.1f %s", pull, parameter), string(o.verdict),
			strings.Join(slices.Compact(codes), ", "), figure(o.emulatorShare))
	}
}
