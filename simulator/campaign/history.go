package campaign

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/emucal/emucal/simulator/internal/journal"
	"github.com/emucal/emucal/simulator/internal/listing"
)

const historyName = "simulators"

// history holds every state in which a folder's simulators have been seen.
type history struct {
	States []*state `json:"states"`
	// Last gives, for each campaign, the place of the state of its last runs.
	Last map[string]int `json:"last"`
	// Written holds the files that a simulator has been seen to write, by their
	// [shape]. One counts again if it is later given a surer role.
	Written map[string]listing.Role `json:"written"`
	// Touched holds the files whose stamps a simulator changes, as chmod and ln do.
	Touched map[string]bool `json:"touched"`
	// Files holds the states' files, most of which they share.
	Files []listing.File `json:"files"`
}

// state is a simulator's settings and files at one time.
type state struct {
	// Name is the identity under which its runs are kept. States share one if the
	// user has declared that they give the same results.
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Settings and Contents are the digests of [simulator.Config.Describe] and
	// [simulator.Config.Digest]. They are empty, like the files, in a state that is
	// known only from a plan.
	Settings string `json:"settings,omitempty"`
	Contents string `json:"contents,omitempty"`
	Places   []int  `json:"files,omitempty"` // in history.Files
	// Listed is when a file was last added.
	Listed int64 `json:"listed,omitempty"`
	// Used is set once a campaign, and not just a trial, has begun in this state.
	Used bool `json:"used,omitempty"`
	// Running says that runs may have written files that are not yet accounted for.
	Running bool `json:"running,omitempty"`

	files []listing.File
}

func readHistory(dir string) (*history, error) {
	h, err := journal.Load[history](filepath.Join(dir, historyName))
	if h == nil {
		h = &history{Last: map[string]int{}, Written: map[string]listing.Role{}, Touched: map[string]bool{}}
	}
	for _, s := range h.States {
		for _, place := range s.Places {
			s.files = append(s.files, h.Files[place])
		}
	}
	return h, err
}

func (h *history) save(dir string) error {
	places := map[listing.File]int{}
	h.Files = nil
	for _, s := range h.States {
		s.Places = nil
		for _, f := range s.files {
			if _, ok := places[f]; !ok {
				places[f], h.Files = len(h.Files), append(h.Files, f)
			}
			s.Places = append(s.Places, places[f])
		}
	}
	return journal.Save(filepath.Join(dir, historyName), h)
}

// place returns where a state is in the history, to which it adds a new one.
func (h *history) place(s *state) int {
	if !slices.Contains(h.States, s) {
		h.States = append(h.States, s)
	}
	return slices.Index(h.States, s)
}

// newest returns the latest state that meets a condition, or nil.
func (h *history) newest(meets func(*state) bool) *state {
	for _, s := range slices.Backward(h.States) {
		if meets(s) {
			return s
		}
	}
	return nil
}

var number = regexp.MustCompile(`[0-9]+(\.[0-9]+)?`)

// shape is a path without its numbers, so that a file of each run is known by one.
func shape(path string) string { return number.ReplaceAllString(path, "#") }

func (h *history) isWritten(f listing.File) bool {
	if len(h.Written) == 0 {
		return false
	}
	role, ok := h.Written[shape(f.Path)]
	return ok && f.Role <= role
}
