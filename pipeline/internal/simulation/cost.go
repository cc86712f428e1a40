package simulation

import (
	"context"
	"math"
	"path/filepath"

	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/simulator/campaign"
)

// Cost returns the cost of a relative's point over that of its main simulator's, given the seconds
// that a run takes in each campaign, by name. It is 0 if the workflow does not say and they do not tell.
// A measured cost is rounded to a power of two, so that the machine's load seldom changes it.
func Cost(relative *workflow.System, seconds map[string]float64) float64 {
	main := relative.Relation.Main
	if relative.Relation.Cost > 0 || !relative.Designed() || !main.Designed() || seconds[relative.Name] == 0 || seconds[main.Name] == 0 {
		return relative.Relation.Cost
	}
	perPoint := func(s *workflow.System) float64 { return seconds[s.Name] * float64(max(1, s.Simulator.Replicates)) }
	return numeric.Clamp(math.Exp2(math.Round(math.Log2(perPoint(relative)/perPoint(main)))), adaptive.LeastCost, 1)
}

// Priced gives the runs of a system's relatives their costs, by the campaigns in the results folder dir.
func Priced(ctx context.Context, s *workflow.System, dir string, relatives []emulator.Relative) ([]adaptive.Relative, error) {
	seconds := map[string]float64{}
	if s.Designed() && len(relatives) > 0 {
		statuses, err := campaign.ReadStatus(ctx, filepath.Join(dir, Folder))
		if err != nil {
			return nil, err
		}
		for _, status := range statuses {
			seconds[status.Name] = status.SecondsPerRun
		}
	}
	priced := make([]adaptive.Relative, len(relatives))
	for i, relative := range relatives {
		priced[i] = adaptive.Relative{Runs: relative.Runs, Cost: Cost(s.Relatives[i], seconds)}
	}
	return priced, nil
}
