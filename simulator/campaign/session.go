package campaign

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/listing"
	"github.com/emucal/emucal/simulator/internal/process"
)

const (
	// firstFailures is how many of the first runs must fail, with none good, for a
	// campaign to stop. One in which a third of all runs fail gets past this 99.9%
	// of the time, and otherwise when it is started again.
	firstFailures = 6
	// failureStreak is how many failures in a row stop a campaign that has had good
	// runs: by then the cause is a licence, a disk or a node, and not the points.
	failureStreak = 50
)

// session is one attempt at finishing a campaign.
type session struct {
	Campaign
	survey   *survey
	identity identity
	plan     plan
	unused   *unusedRuns
	newData  bool // the needed observables are not those of the previous plan
	begun    bool
	trial    bool // it makes one run, and leaves no plan and no failure behind
	arrays   []*array

	pending []run          // in the order in which to make them
	fresh   int            // how many of them, at the front, were never tried
	place   map[string]int // of each key in pending

	mu      sync.Mutex
	ledger  *ledger
	ended   []bool
	failed  []bool
	left    int
	anyGood bool
	rows    *simulator.RowCheck
	stop    error // why no more runs should start

	evidence  evidence
	held      map[string]*record // the pending runs that have ended unconfirmed
	disturbed bool               // by a change that is not the simulator's own
	lastBegan int64
}

// choosePending lists the runs to make. Failures are final unless the user asks,
// or the campaign gave up on them, in which case their cause has likely been
// mended. They go last, so that a few bad points cannot stop it again.
func (s *session) choosePending(runs []run) error {
	records := s.ledger.lookUp(s.plan.Keys)
	if s.RetryFailed || s.plan.Stopped {
		s.plan.RetriesBefore = time.Now().UnixNano()
	}
	// A run with values is not made again for the sake of other data.
	retryValues := s.RetryFailed || s.plan.Stopped && !s.newData
	if !retryValues {
		if err := checkOffered(records, s.Setup.Needed); err != nil {
			return err
		}
	}
	for _, r := range records {
		if err := s.checkRows(r); err != nil {
			return err
		}
	}
	_, required := chooseColumns(records, s.Setup.Needed)
	var again []run
	seen := make(map[string]bool, len(runs))
	for i, r := range records {
		if seen[runs[i].Key] {
			continue
		}
		seen[runs[i].Key] = true
		switch {
		case r == nil:
			s.pending = append(s.pending, runs[i])
		case r.defect(required) == "":
			s.anyGood = true
		case retryValues, s.plan.Stopped && r.Failure != "":
			again = append(again, runs[i])
		}
	}
	s.fresh = len(s.pending)
	s.await(append(s.pending, again...))
	return nil
}

func (s *session) await(pending []run) {
	s.pending, s.left, s.place = pending, len(pending), make(map[string]int, len(pending))
	s.held, s.disturbed = map[string]*record{}, false
	s.ended, s.failed = make([]bool, s.left), make([]bool, s.left)
	for i, r := range pending {
		s.place[r.Key] = i
	}
}

// checkOffered refuses to spend more on a simulator that is known not to give
// what the data need. A few runs are not enough to know that.
func checkOffered(records []*record, needed []string) error {
	var (
		finished int
		layouts  []*layout
	)
	for _, r := range records {
		if r != nil && r.Failure == "" {
			if finished++; !slices.Contains(layouts, r.layout) {
				layouts = append(layouts, r.layout)
			}
		}
	}
	if finished < firstFailures {
		return nil
	}
	for _, name := range layouts[0].gaps(needed).lacking {
		if !slices.ContainsFunc(layouts, func(l *layout) bool { return !slices.Contains(l.gaps(needed).lacking, name) }) {
			return fault.Setting("data", "none of the %d finished runs has the observable %q", finished, name).
				WithFix("The nearest that they have is %q.", fault.Nearest(name, layouts[0].offered()))
		}
	}
	var short error
	for _, p := range layouts[0].gaps(needed).curves {
		for _, r := range records {
			if r != nil && r.Failure == "" && r.curve(p.Group).X != nil {
				if short = r.curve(p.Group).Reaches(p.X); short == nil {
					break
				}
			}
		}
		if short != nil {
			return fault.Setting("data", "none of the %d finished runs gives all of %s that the data have. In the last, %v", finished, p.Group, short).
				WithFix("Extend the simulator's grid, or leave such rows out with `data.select`.")
		}
	}
	return nil
}

// finish stores a record and, if this session waits for it, counts it.
func (s *session) finish(r *record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastBegan = max(s.lastBegan, r.began())
	ours := r.layout.Simulator == s.identity.Name
	if r.Changes == nil || ours && s.allExcused(r) {
		s.evidence.quiet = s.evidence.quiet || ours && r.Failure == ""
		return s.accept(r)
	}
	if err := s.ledger.add(r); err != nil || !ours {
		return err
	}
	if _, first := s.markEnded(r); first {
		s.held[r.Key] = r
	}
	// On a cluster each task loads the files anew, so only an edit spoils the others.
	if s.weigh(r, false) {
		s.disturbed = s.disturbed || s.Executor.Slurm == nil || slices.ContainsFunc(r.Changes, func(c listing.Change) bool { return c.Edited && !s.excused(c) })
	} else if s.allExcused(r) {
		return s.confirm(false)
	}
	return nil
}

// accept stores a run as one of this simulator.
func (s *session) accept(run *record) error {
	r := new(*run)
	r.Changes = nil
	if s.trial && r.defect(s.Setup.Needed) != "" && r.Key == s.plan.Keys[0] {
		s.ledger.records[r.Key] = r
	} else if err := s.ledger.add(r); err != nil {
		return err
	}
	i, first := s.markEnded(r)
	if !first && s.held[r.Key] == nil {
		return nil
	}
	delete(s.held, r.Key)
	if s.failed[i] = r.defect(s.Setup.Needed) != ""; !s.failed[i] {
		s.anyGood, s.stop = true, cmp.Or(s.stop, s.checkRows(r))
	} else if s.stop == nil {
		s.stop = s.checkStreak(i, r)
	}
	return nil
}

// markEnded returns a run's place among the pending, and whether it was still awaited.
func (s *session) markEnded(r *record) (i int, first bool) {
	i, awaited := s.place[r.Key]
	if first = awaited && !s.ended[i]; first {
		s.ended[i] = true
		s.left--
		s.Progress(len(s.plan.Keys)-s.left, len(s.plan.Keys))
	}
	return i, first
}

// checkStreak decides whether the failure of pending run i ends the campaign.
// Streaks are counted in the order in which runs start and not that in which they
// end, since crashes often come long before the first success.
func (s *session) checkStreak(i int, r *record) error {
	if i >= s.fresh && s.anyGood {
		return nil // a run that failed before may well fail again
	}
	from, to := i, i+1
	for from > 0 && s.failed[from-1] {
		from--
	}
	for to < len(s.failed) && s.failed[to] {
		to++
	}
	switch {
	case !s.anyGood && from == 0 && to >= firstFailures:
		return s.giveUp(fmt.Sprintf("the first %d runs all failed", to), r)
	case to-from >= failureStreak && s.left > 0:
		return s.giveUp(fmt.Sprintf("%d runs in a row failed", to-from), r)
	}
	return nil
}

// checkStored stops a campaign whose data have changed where it would have stopped had
// it made its runs for these data.
func (s *session) checkStored() error {
	if !s.newData {
		return nil
	}
	streak := 0
	for i, r := range s.ledger.lookUp(s.plan.Keys) {
		j, pending := s.place[s.plan.Keys[i]]
		if streak++; r == nil || pending && !s.ended[j] || r.defect(s.Setup.Needed) == "" {
			streak = 0
		} else if streak == firstFailures && i+1 == streak {
			return s.giveUp(fmt.Sprintf("the first %d runs all failed", streak), r)
		} else if streak == failureStreak && i+1 < len(s.plan.Keys) {
			return s.giveUp(fmt.Sprintf("%d runs in a row failed", streak), r)
		}
	}
	return nil
}

// checkAnyGood fails a campaign that came to its end without one good run.
func (s *session) checkAnyGood() error {
	if s.anyGood || len(s.plan.Keys) == 0 {
		return nil
	}
	return s.giveUp("every run failed", s.ledger.records[s.plan.Keys[0]])
}

// retriesAfterStop is false if it is only other data that make the stored runs fail.
func (s *session) retriesAfterStop() bool { return !s.newData || len(s.pending) > 0 }

func (s *session) giveUp(why string, example *record) error {
	text := fmt.Sprintf("%s. At %s: %s%s", why, example.describe(), example.defect(s.Setup.Needed), process.Printed(example.Log))
	next := "goes on without the failed runs"
	if s.retriesAfterStop() {
		next = "retries the failed runs"
	}
	return fmt.Errorf("%s\n  The logs are in %s. Running again %s", text, file(s.Dir, s.Name, ".failures"), next)
}

func (s *session) stopped() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stop != nil || s.disturbed
}
