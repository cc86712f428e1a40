package campaign

import (
	"fmt"
	"time"

	"github.com/emucal/emucal/internal/fault"
)

// costlyRuns is the simulator time from which runs are not left behind without
// the user's word. Less is quicker to make again than to ask about.
const costlyRuns = time.Minute

// orphans are finished runs that the previous plan used and this one does not.
type orphans struct {
	setting string
	what    string // happened
	keep    string // how to
	costly  bool
}

// findOrphans returns nil unless runs are about to be made in place of others.
func (s *session) findOrphans(previous *plan) *orphans {
	if previous == nil || len(s.pending) == 0 {
		return nil
	}
	var (
		count int
		cost  float64
	)
	wanted := s.plan.wanted()
	for _, r := range s.ledger.lookUp(previous.Keys) {
		if r != nil && !wanted[r.Key] && r.defect(previous.Needed) == "" {
			count++
			cost += r.Seconds
		}
	}
	if count == 0 {
		return nil
	}
	o := &orphans{
		setting: "design", what: "the design, the parameters or the seed changed",
		keep: "undo the edit; to add points, add a wave, as in `design.points: [200, 100]`",
	}
	if previous.Simulator != s.plan.Simulator {
		o.setting, o.what = "simulator", "the simulator's settings or files changed"
		o.keep = fmt.Sprintf("if the edit leaves its results as they were, set `simulator.version` to %q", previous.Simulator)
	}
	o.what += fmt.Sprintf(", so %d finished runs (%v of simulator time) no longer apply, and %d new ones are needed",
		count, Duration(cost), len(s.pending))
	// Going from one version to another is the user's word.
	newVersion := previous.Version != "" && s.plan.Version != "" && previous.Version != s.plan.Version
	o.costly = cost >= costlyRuns.Seconds() && !newVersion
	return o
}

func (o *orphans) String() string {
	return fmt.Sprintf("%s. The old runs stay on disk. To keep using them: %s", o.what, o.keep)
}

// approve refuses to leave costly runs behind, unless the user has asked for it.
func (s *session) approve() error {
	o := s.orphans
	if o == nil || !o.costly || s.Rerun {
		return nil
	}
	return fault.Setting(o.setting, "%s", o.what).
		WithFix("To keep using them: %s.\n  To go on without them: emucal run --rerun. They stay on disk either way.", o.keep)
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
