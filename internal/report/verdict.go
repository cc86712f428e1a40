package report

import (
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
)

// banner is the first thing that the page says.
type banner struct {
	Level      check.Level
	Word, Text string
}

// banner words the gravest findings, which come first. It is nil if there is nothing to say.
func (r *Report) banner(findings []calibrate.Finding) *banner {
	level := check.Verdict(findings)
	has := func(codes ...string) bool {
		return slices.ContainsFunc(findings, func(f calibrate.Finding) bool { return slices.Contains(codes, f.Code) })
	}
	b := &banner{Level: level, Word: string(level)}
	switch compared := r.comparison != nil; {
	case len(findings) > 0 && findings[0].Code == "out-of-date":
		b.Word, b.Text = "out of date", "These results are out of date."
	case compared && level == check.Pass:
		return nil
	case compared && level == check.Fail:
		b.Text = "One of the results failed a check, or is out of date. Do not use this comparison as it is."
	case compared:
		b.Text = "This comparison has warnings. Deal with them before you quote it."
	case level == check.Fail:
		b.Text = "A check failed. Do not use this result as it is."
	case has("unfinished"):
		b.Text = "The analysis has not finished, so there is no result yet."
	case has("misfit", "group-misfit", "pulls"):
		b.Text = "The model does not describe all of the data, so the intervals may be wrong. Deal with that before you quote them."
	case level == check.Warn:
		b.Text = "The checks raised warnings. Deal with them before you quote this result."
	default:
		b.Text = "Every check passed."
	}
	return b
}
