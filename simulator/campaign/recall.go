package campaign

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Recall returns what [Campaign.Run] would, or nil if that has runs to make, and
// the identity under which the simulator's runs are kept. It leaves the plan as
// it is, so it may ask about a part of the campaign.
func (c Campaign) Recall(ctx context.Context, points *mat.Dense, seeds []uint64) (results *Results, identity string, err error) {
	err = c.withSession(ctx, points, seeds, func(s *session) error {
		if identity = s.identity.Name; len(s.pending) == 0 {
			results = s.assemble()
		}
		return nil
	})
	return results, identity, err
}
