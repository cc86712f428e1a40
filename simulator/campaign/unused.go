package campaign

import (
	"cmp"
	"fmt"
	"time"

	"github.com/emucal/emucal/internal/fault"
)

// costlyRuns is the simulator time from which runs are not made again without the
// user's word. Less is quicker to make again than to ask about.
const costlyRuns = time.Minute

// unusedRuns are finished runs that the previous plan had and this one has not.
type unusedRuns struct {
	setting string
	what    string // happened
	keep    string // how to
	costly  bool
}

// findUnused returns nil unless runs are about to be made in place of others.
func (s *session) findUnused(previous *plan) *unusedRuns {
	if previous == nil || len(s.pending) == 0 {
		return nil
	}
	var (
		count int
		cost  float64
	)
	wanted := s.plan.wanted()
	unconfirmed := map[string]*record{} // they too can be kept
	for _, r := range s.ledger.unconfirmed {
		unconfirmed[r.Key] = r
	}
	for _, key := range previous.Keys {
		if r := cmp.Or(s.ledger.records[key], unconfirmed[key]); r != nil && !wanted[r.Key] && r.defect(previous.Needed) == "" {
			count++
			cost += r.Seconds
		}
	}
	if lost := s.ledger.lost(previous); lost > 0 {
		return &unusedRuns{
			what: s.ledger.path + " " + lacks(lost), keep: "restore the file from a copy",
			costly: cost+previous.Seconds*float64(lost)/float64(previous.Stored) >= costlyRuns.Seconds(),
		}
	} else if count == 0 {
		return nil
	}
	u := &unusedRuns{
		setting: "design", what: "the design, the parameters or the seed changed",
		keep: "undo the edit; to add points, add a wave, as in `design.points: [200, 100]`",
	}
	if previous.Simulator != s.plan.Simulator {
		u.setting, u.what = "simulator", s.survey.whatChanged()
		u.keep = "undo the edit or, if it leaves the simulator's results as they were, emucal run --keep-runs"
	}
	u.what += fmt.Sprintf(", so %d finished runs (%v of simulator time) no longer apply, and %d new ones are needed",
		count, Duration(cost), len(s.pending))
	u.costly = cost >= costlyRuns.Seconds() && !s.survey.newVersion
	return u
}

func (v *survey) whatChanged() string {
	switch {
	case len(v.changed) > 0:
		return "the simulator changed in " + fault.List(v.changed)
	case v.last == nil || v.last.Settings == "":
		return "the simulator's settings or files changed"
	case v.last.Settings == lostSettings:
		return "the record of the simulator's files is lost"
	case v.last.Version != v.current.Version:
		return "the simulator's version changed"
	}
	return "the simulator's settings changed"
}

// approve refuses to leave costly runs behind, unless the user has asked for it.
func (s *session) approve() error {
	u := s.unused
	if u == nil || !u.costly || s.Rerun {
		return nil
	}
	return fault.Setting(u.setting, "%s", u.what).
		WithFix("To keep using them: %s.\n  To go on without them: emucal run --rerun. Nothing is deleted either way.", u.keep)
}

// Duration turns seconds into a duration without the digits that nobody reads.
func Duration(seconds float64) time.Duration {
	d := time.Duration(min(seconds, 1e9) * float64(time.Second))
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Millisecond)
}
