package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/process"
)

// Trial is one run of a campaign, and what the whole will take.
type Trial struct {
	Point []float64
	Seed  uint64
	simulator.Output
	// Failure says why the run is of no use, if so, and what it printed last.
	Failure string
	Seconds float64

	// Total is the number of runs in the campaign, of which Left are still to make.
	Total, Left int
	// Notice tells of finished runs that an edit has made unusable.
	Notice string
}

// Try makes the next run that [Campaign.Run] would make, and keeps it if it is
// good. If there is none to make, it returns one that was made before.
func (c Campaign) Try(ctx context.Context, points *mat.Dense, seeds []uint64) (trial Trial, err error) {
	err = c.withSession(ctx, points, seeds, func(s *session) error {
		trial.Total, trial.Left = len(s.plan.Keys), len(s.pending)
		if u := s.unused; u != nil {
			trial.Notice = fmt.Sprintf("%s. To keep using them: %s", u.what, u.keep)
		}
		good := func(r *record) bool { return r != nil && r.defect(s.Setup.Needed) == "" }
		shown := s.plan.Keys[max(0, slices.IndexFunc(s.ledger.lookUp(s.plan.Keys), good))]
		if len(s.pending) > 0 {
			shown = s.pending[0].Key
			s.trial, s.plan.Keys = true, []string{shown}
			s.await(s.pending[:1])
			if err := cmp.Or(s.runPending(ctx), s.end()); err != nil {
				return err
			}
			if good(s.ledger.records[shown]) {
				trial.Left--
			}
		}
		r := s.ledger.records[shown]
		trial.Point, trial.Seed, trial.Seconds, trial.Failure = r.Point, r.Seed, r.Seconds, r.defect(s.Setup.Needed)
		if trial.Failure != "" {
			trial.Failure += process.Printed(r.Log)
		}
		trial.Output = r.output()
		return nil
	})
	return trial, err
}
