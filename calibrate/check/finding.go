// Package check judges a calibration by its figures.
//
// Each check takes plain numbers and returns findings, and the gravest finding
// sets the [Verdict]. The file thresholds.go holds every limit with its reason,
// and docs/checks.md describes the checks for users. A figure that is undefined
// (NaN) is beyond every limit, so it never passes.
package check

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/fault"
)

// Level says how much a finding weighs.
type Level string

// The levels, from the lightest to the gravest. A note leaves the verdict at Pass.
const (
	Pass Level = "pass"
	Note Level = "note"
	Warn Level = "warn"
	Fail Level = "fail"
)

// Finding is one thing that a user should know before trusting a result.
type Finding struct {
	Level Level `json:"level"`
	// Code names the check, such as "misfit".
	Code    string `json:"code"`
	Message string `json:"message"`
	// Advice says what to do next.
	Advice string `json:"advice"`
}

func (f Finding) String() string { return f.Message + " " + f.Advice }

// Verdict returns Fail if any finding fails, or else Warn if any warns, or else Pass.
func Verdict(findings []Finding) Level {
	for _, level := range []Level{Fail, Warn} {
		if slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == level }) {
			return level
		}
	}
	return Pass
}

// Sort puts the gravest findings first, and otherwise keeps their order.
func Sort(findings []Finding) {
	levels := []Level{Pass, Note, Warn, Fail}
	slices.SortStableFunc(findings, func(a, b Finding) int { return slices.Index(levels, b.Level) - slices.Index(levels, a.Level) })
}

// list collects findings.
type list []Finding

func (l *list) add(level Level, code, advice, format string, args ...any) {
	*l = append(*l, Finding{level, code, fmt.Sprintf(format, args...), advice})
}

// addFor adds a finding about some items, unless there are none. They fill the format's first verb.
func (l *list) addFor(items []string, level Level, code, advice, format string) {
	if len(items) > 0 {
		l.add(level, code, advice, format, fault.List(items))
	}
}

// in starts each message with the name of a system, if it has one.
func (l list) in(system string) []Finding {
	for i := range l {
		if system != "" {
			l[i].Message = system + ": " + l[i].Message
		}
	}
	return l
}

// above and below compare a figure with its limit. Both are true of NaN.
func above(figure, limit float64) bool { return !(figure <= limit) }
func below(figure, limit float64) bool { return !(figure >= limit) }

// failIf returns Fail for what is grave, and otherwise Warn.
func failIf(grave bool) Level {
	if grave {
		return Fail
	}
	return Warn
}

// deviate returns the number of sds that any of n normal variables exceeds
// with the given chance.
func deviate(chance float64, n int) float64 {
	return -distuv.UnitNormal.Quantile(chance / 2 / float64(n))
}
