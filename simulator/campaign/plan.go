package campaign

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/simulator"
)

// plan is what a campaign last asked for. It tells another process how far the
// campaign is, and the next campaign of that name what an edit has changed.
type plan struct {
	Name      string   `json:"name"`
	Simulator string   `json:"simulator"` // the identity under which the runs are kept
	Version   string   `json:"version"`   // simulator.version, if it was set
	Keys      []string `json:"keys"`
	Needed    []string `json:"needed"`
	// Jobs is how many runs go on at once on this machine; 0 on a cluster.
	Jobs int `json:"jobs"`
	// Stopped says that it gave up because runs kept failing.
	Stopped bool `json:"stopped"`
	// RetriesBefore, if not 0, says that failures older than this are being retried.
	RetriesBefore int64 `json:"retries_before"`
	// Listed says that the history has the simulator's files. A plan of format 1 has
	// neither that nor what follows.
	Listed bool `json:"listed"`
	// Stored is how many of the runs the journal held, and Seconds what they took.
	Stored  int     `json:"stored"`
	Seconds float64 `json:"seconds"`
}

func (p *plan) wanted() map[string]bool {
	wanted := make(map[string]bool, len(p.Keys))
	for _, key := range p.Keys {
		wanted[key] = true
	}
	return wanted
}

// file returns the path of a campaign's own file with the given extension.
func file(dir, name, extension string) string {
	return filepath.Join(dir, url.PathEscape(cmp.Or(name, "design"))+extension)
}

// planRuns lists the replicates of the first point, then those of the second,
// and so on. A key does not depend on the order of the parameters.
func planRuns(identity string, parameters []string, points *mat.Dense, seeds []uint64, replicates int) []run {
	order := make([]int, len(parameters))
	for j := range order {
		order[j] = j
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(parameters[a], parameters[b]) })
	runs := make([]run, 0, len(seeds)*replicates)
	for i, pointSeed := range seeds {
		point := points.RawRowView(i)
		text := fmt.Appendf(nil, "%q", identity)
		for _, j := range order {
			text = fmt.Appendf(text, " %q=%x", parameters[j], point[j])
		}
		for replicate := range replicates {
			seed := simulator.Seed(pointSeed, replicate)
			runs = append(runs, run{Key: digest(fmt.Appendf(text, " %d", seed)), Point: point, Seed: seed})
		}
	}
	return runs
}
