package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emucal/emucal/simulator/internal/journal"
	"github.com/emucal/emucal/simulator/internal/listing"
)

// hashBytes is how much of a simulator's files is read before its first run, about
// a second's worth. The rest is known by size and modification time.
const hashBytes = 1 << 30

// lostSettings stands for the settings of a state whose history is lost.
const lostSettings = "lost"

// ErrAbsent says that none of the simulator's files is in the workflow's folder, as
// when the results were copied away.
var ErrAbsent = errors.New("the simulator's files are not here")

// Identity places a simulator in the history of its runs.
type Identity struct {
	// Name is that under which runs would now be kept.
	Name string
	// Changed lists the files that have changed since the last runs.
	Changed []string
	// recorded says that [Campaign.Remember] has nothing to add.
	recorded bool
}

// Identity looks at the simulator as it now is. It writes nothing and takes no
// lock. With [ErrAbsent] it returns the name of the last runs.
func (c Campaign) Identity() (Identity, error) {
	if err := c.complete(); err != nil {
		return Identity{}, err
	}
	v, err := c.survey()
	if v != nil && v.absent() {
		return Identity{Name: v.last.Name, recorded: true}, ErrAbsent
	} else if err != nil {
		return Identity{}, err
	}
	recorded := v.current == v.last && v.current.Used && !v.current.Running && !v.unsaved
	if recorded {
		v.record(false)
	}
	return Identity{v.current.Name, v.changed, recorded && !v.unsaved}, nil
}

// survey places a simulator, as it is now, in the history of a folder.
type survey struct {
	campaign Campaign
	history  *history
	sources  listing.Sources
	settings string
	files    []listing.File
	listedAt int64
	contents func() (string, error)

	last    *state // that of the campaign's last runs, or nil
	current *state // the one that the simulator is in, which may be new to the history
	changed []string
	// newVersion says that the user has gone from one version to one never seen.
	newVersion bool
	// unsaved says that the history differs from its file.
	unsaved bool
}

func (c Campaign) survey() (*survey, error) {
	v := &survey{campaign: c}
	var err, missing error
	if v.history, err = readHistory(c.Dir); err != nil {
		return nil, err
	}
	v.settings, v.sources, missing = c.Config.Describe(c.Setup)
	v.sources.Ignore = append(v.sources.Ignore, c.Dir)
	v.contents = sync.OnceValues(v.digestContents)
	v.scan()
	if err := v.findLast(); err != nil {
		return nil, err
	}
	if missing != nil {
		return v, missing
	}
	if v.last != nil {
		v.changed = v.differences(v.last)
	}
	return v, v.findCurrent()
}

func (v *survey) scan() {
	v.listedAt = time.Now().UnixNano()
	v.files = slices.DeleteFunc(listing.Scan(v.sources), v.history.isWritten)
}

// digestContents covers only the listed files of a declared folder, which may hold
// the results too.
func (v *survey) digestContents() (string, error) {
	budget := int64(hashBytes)
	return v.campaign.Config.Digest(v.campaign.Setup, func(path string, size int64) string {
		f := v.find(path)
		switch {
		case f == nil && (size > 0 || filepath.Ext(path) == ".lock"):
			return ""
		case size > budget:
			return fmt.Sprint(size)
		}
		budget -= size
		return v.hash(path, size)
	})
}

// find returns the listed file at an absolute path, or nil.
func (v *survey) find(path string) *listing.File {
	return cmp.Or(listing.Find(v.files, listing.Relative(v.sources.Dir, path)), listing.Find(v.files, listing.OnPath+filepath.Base(path)))
}

func (v *survey) hash(path string, _ int64) string {
	f := listing.Find(v.files, listing.Relative(v.sources.Dir, path))
	if f == nil {
		return listing.Hash(path)
	} else if f.Digest == "" {
		f.Digest = listing.Hash(path)
	}
	return f.Digest
}

// findLast also takes in a plan that the history does not know: one of format 1,
// which had no history, or one whose history was lost.
func (v *survey) findLast() error {
	c, h := v.campaign, v.history
	if place, ok := h.Last[c.Name]; ok {
		v.last = h.States[place]
	} else if p, err := journal.Load[plan](file(c.Dir, c.Name, ".plan")); err != nil {
		return err
	} else if p != nil {
		v.last, v.unsaved = &state{Name: p.Simulator, Version: p.Version, Used: true}, true
		if h.Last[c.Name] = h.place(v.last); p.Listed {
			v.last.Settings = lostSettings
		}
	}
	for _, s := range h.States {
		if s.Settings == "" {
			v.adopt(s)
		}
	}
	return nil
}

// adopt gives a state of format 1 the present files, if format 1 would have used its
// runs for them.
func (v *survey) adopt(s *state) {
	c := v.campaign
	if s.Version == "" || s.Version != c.Config.Version {
		if name, _ := c.Config.Digest(c.Setup, v.hash); name != s.Name {
			return
		}
	}
	s.Settings, s.Listed, s.files, v.unsaved = v.settings, v.listedAt, slices.Clone(v.files), true
	s.Contents, _ = v.contents()
	if s.Version == "" {
		v.doubtLaterFiles(s)
	}
}

// doubtLaterFiles marks as edited the named files that are younger than the last run.
// Their times mean nothing if the journal or the declared files have been copied.
func (v *survey) doubtLaterFiles(s *state) {
	path := filepath.Join(v.campaign.Dir, journalName)
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	written := info.ModTime().UnixNano()
	var later []*listing.File
	for i, f := range s.files {
		if f.Modified > written && f.Role == listing.Declared {
			return
		} else if f.Modified > written && f.Role == listing.Named && f.Writer != listing.Simulator && filepath.Ext(f.Path) != "" {
			later = append(later, &s.files[i])
		}
	}
	if later == nil {
		return
	}
	var ended int64
	_ = journal.Read(path, func(e entry) { ended = cmp.Or(e.Run, &record{}).Ended }) // or else there is no time to compare
	if time.Duration(written-ended).Abs() < 2*listing.Tick {
		for _, f := range later {
			f.Modified, f.Changed, f.Digest = 0, 0, ""
		}
	}
}

// absent reports whether the simulator had files in the workflow's folder, and all
// of them are gone.
func (v *survey) absent() bool {
	essential := func(f listing.File) bool { return f.Essential() && f.InFolder() }
	if v.last == nil || slices.ContainsFunc(v.files, essential) {
		return false
	} else if c := v.campaign.Config; v.last.Settings == "" { // format 1 has no listing
		local := func(text string) bool { return strings.Contains(text, "{workflow}/") || strings.HasPrefix(text, "./") }
		return c.Plugin != nil || len(c.Templates)+len(c.Copy) > 0 || slices.ContainsFunc(v.sources.Arguments, local)
	}
	return v.last.Settings == v.settings && slices.ContainsFunc(v.last.files, essential)
}

// differences lists the files in which the present differs from a state.
func (v *survey) differences(s *state) (paths []string) {
	if s.Contents == "" && s.files == nil {
		return nil
	}
	listing.Pairs(s.files, v.files, func(old, now *listing.File) {
		f := cmp.Or(now, old)
		var differs bool
		switch {
		case v.history.isWritten(*f), s.Running && (old == nil || f.Writer == listing.Simulator):
		case old != nil && now != nil:
			differs = now.Size > 0 && old.Size > 0 && !now.Same(v.sources.Dir, *old) // only a program on PATH has no size
		case f.Role == listing.Declared && s.Settings != v.settings:
			differs = !v.sameSettings(s) // it may just have another name
		default:
			differs = f.Essential()
		}
		if differs {
			paths = append(paths, f.Path)
		}
	})
	return paths
}

func (v *survey) sameSettings(s *state) bool {
	if s.Settings == v.settings {
		return true
	}
	contents, _ := v.contents() // findCurrent reports it
	return s.Contents == contents
}

func (v *survey) fits(s *state) bool { return len(v.differences(s)) == 0 && v.sameSettings(s) }

func (v *survey) findCurrent() error {
	h, version := v.history, v.campaign.Config.Version
	known := func(s *state) bool { return s.Version == version && v.fits(s) }
	if v.current = v.last; v.last == nil || !known(v.last) {
		v.current = h.newest(known)
	}
	keep := v.campaign.KeepRuns && v.last != nil
	seen := h.newest(func(s *state) bool { return s.Version == version && s.Used })
	v.newVersion = version != "" && seen == nil && v.last != nil && v.last.Version != ""
	if v.current != nil && (v.current.Used || !keep) {
		return nil
	}
	contents, err := v.contents()
	v.current = &state{Name: cmp.Or(version, contents), Version: version, Settings: v.settings, Contents: contents, Listed: v.listedAt}
	// The runs to keep are the last ones, or after a return to a version, its own.
	kept := v.last
	if version != "" && seen != nil && v.last != nil && v.last.Version != version {
		kept = seen
	}
	// A new version that is an identity's name takes over its runs, as in format 1.
	taken := func(s *state) bool {
		return version == "" && s.Name == contents && s.Settings != "" || version != "" && s.Version == version
	}
	switch {
	case keep, kept != nil && (kept.Version == "" || version == "") && v.fits(kept): // giving or dropping a version is no edit
		v.current.Name = kept.Name
	case h.newest(taken) != nil:
		v.current.Name = v.digestAll()
	}
	return err
}

// digestAll names a state that differs from another only in what its settings do not declare.
func (v *survey) digestAll() string {
	listing.Fill(v.sources.Dir, v.files, hashBytes)
	text := fmt.Appendf(nil, "%q %q", v.current.Name, v.settings)
	for _, f := range v.files {
		text = fmt.Appendf(text, " %q %s", f.Path, cmp.Or(f.Digest, fmt.Sprint(f.Size, f.Modified)))
	}
	return "sim-" + digest(text)[:16]
}
