package campaign

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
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
	identity simulator.Identity
	plan     plan
	orphans  *orphans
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
	stop    error // why no more runs should start
}

// choosePending lists the runs to make. Failures are final unless the user asks,
// or the campaign gave up on them, in which case their cause has likely been
// mended. They go last, so that a few bad points cannot stop it again.
func (s *session) choosePending(runs []run) error {
	records := s.ledger.lookUp(s.plan.Keys)
	retry := s.RetryFailed || s.plan.Stopped
	if retry {
		s.plan.RetriesBefore = time.Now().UnixNano()
	} else if err := checkOffered(records, s.Setup.Needed); err != nil {
		return err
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
		case retry:
			again = append(again, runs[i])
		}
	}
	s.fresh = len(s.pending)
	s.await(append(s.pending, again...))
	return nil
}

func (s *session) await(pending []run) {
	s.pending, s.left, s.place = pending, len(pending), make(map[string]int, len(pending))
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
	for i, name := range needed {
		if !slices.ContainsFunc(layouts, func(l *layout) bool { return l.places(needed)[i] != absent }) {
			return fault.Setting("data", "none of the %d finished runs has the observable %q", finished, name).
				WithFix("The nearest that they have is %q.", fault.Nearest(name, layouts[0].Observables))
		}
	}
	return nil
}

// finish stores a record and, if this session waits for it, counts it.
func (s *session) finish(r *record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trial && r.defect(s.Setup.Needed) != "" && r.Key == s.pending[0].Key {
		s.ledger.records[r.Key] = r
	} else if err := s.ledger.add(r); err != nil {
		return err
	}
	i, awaited := s.place[r.Key]
	if !awaited || s.ended[i] {
		return nil
	}
	s.ended[i] = true
	s.left--
	if s.failed[i] = r.defect(s.Setup.Needed) != ""; !s.failed[i] {
		s.anyGood = true
	} else if s.stop == nil {
		s.stop = s.checkStreak(i, r)
	}
	s.Progress(len(s.plan.Keys)-s.left, len(s.plan.Keys))
	return nil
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

// checkAnyGood fails a campaign that came to its end without one good run.
func (s *session) checkAnyGood() error {
	if s.anyGood || len(s.plan.Keys) == 0 {
		return nil
	}
	return s.giveUp("every run failed", s.ledger.records[s.plan.Keys[0]])
}

func (s *session) giveUp(why string, example *record) error {
	text := fmt.Sprintf("%s. At %s: %s%s", why, example.describe(), example.defect(s.Setup.Needed), process.Printed(example.Log))
	return fmt.Errorf("%s\n  The logs are in %s. Running again retries the failed runs", text, file(s.Dir, s.Name, ".failures"))
}

func (s *session) stopped() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stop != nil
}
