package waves

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.uber.org/zap"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

const (
	recordFormat = 1
	// Folder, in the results folder, holds the records.
	Folder = simulation.Folder + "/waves"
)

// record is an adaptive wave, written before its first run. It is kept with the
// runs, which could not be found again without it, and like them it is never deleted.
type record struct {
	Format   int          `json:"format"`
	PlacedBy results.Wave `json:"placed_by"`
	Points   [][]float64  `json:"points"`
	// Related has the points of the related simulators, by their names.
	Related map[string]relatedPoints `json:"related,omitempty"`

	path  string
	order []string // of the columns of Points
}

// nextRecord returns the empty record of the next wave. Its file is named after
// what it must not outlive: the simulator, the seed, the points before it and its size.
func (d *Design) nextRecord() (*record, error) {
	order, err := d.Order()
	if err != nil {
		return nil, err
	}
	before, err := results.Matrix{Names: d.Names(), Values: d.Points.Training}.Columns(order)
	if err != nil {
		return nil, err
	}
	parts := []any{d.Name, d.identity, d.Workflow().Seed, order, before.RawMatrix().Data, d.Unplaced()[0]}
	if n := len(d.History.PlacedBy); n > 0 && d.History.PlacedBy[n-1].Runs == d.History.Runs {
		parts = append(parts, n) // the wave before went to the relatives alone, and has the same points before it
	}
	key, err := json.Marshal(parts)
	return &record{Format: recordFormat, path: filepath.Join(filepath.Dir(d.Campaign.Dir), Folder, store.Hash(key)), order: order}, err
}

// newRecord is [Design.nextRecord] for a wave with these points, which may be none.
func (d *Design) newRecord(placedBy results.Wave, points results.Matrix) (*record, error) {
	r, err := d.nextRecord()
	if err != nil {
		return nil, err
	}
	ordered, err := points.Columns(r.order)
	r.PlacedBy, r.Points = placedBy, append([][]float64{}, linalg.RowViews(ordered)...) // a list in JSON, even if it is empty
	return r, err
}

// recorded returns the next wave, or nil if it has no intact record.
func (d *Design) recorded(log *zap.Logger) (*record, error) {
	r, err := d.nextRecord()
	if err != nil {
		return nil, err
	}
	if err = r.load(); errors.Is(err, store.ErrDamaged) {
		log.Warn(fmt.Sprintf("%v, so its wave is placed again", err))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	return nil, nil
}

func (d *Design) add(r *record) {
	d.extend(r.order, r.Points)
	d.addRelated(r)
	d.History.PlacedBy = append(d.History.PlacedBy, r.PlacedBy)
}

// extend adds points, which have the named columns.
func (d *Design) extend(names []string, points [][]float64) {
	if len(points) > 0 {
		d.Points.Training = linalg.Above(d.Points.Training, d.Complete(names, linalg.Stack(points)))
		d.History.Runs += len(points)
	}
}

// AddRecorded adds the waves that are already placed.
func (d *Design) AddRecorded() error {
	for len(d.Unplaced()) > 0 {
		r, err := d.recorded(zap.NewNop()) // damage is reported when the wave is placed again
		if r == nil || err != nil {
			return err
		}
		d.add(r)
	}
	return nil
}

// save writes a checksum, and the JSON on the line below.
func (r *record) save() error {
	if err := os.MkdirAll(filepath.Dir(r.path), 0o777); err != nil {
		return err
	}
	text := store.Marshal(r)
	return store.WriteFile(r.path, fmt.Appendf(nil, "%s\n%s", store.Hash(text), text))
}

func (r *record) load() error {
	data, err := os.ReadFile(r.path)
	if err != nil {
		return err
	}
	sum, text, _ := bytes.Cut(data, []byte("\n"))
	if string(sum) != store.Hash(text) {
		return fmt.Errorf("%s/%s is %w: its checksum is not the recorded one", Folder, filepath.Base(r.path), store.ErrDamaged)
	}
	if err = store.Unmarshal(text, r); r.Format != recordFormat {
		return fmt.Errorf("%s has format %d, and this emucal reads format %d", r.path, r.Format, recordFormat)
	}
	return err
}

// Records are those in a results folder, with the contents of the ones that its finished designs need.
type Records struct {
	dir    string
	needed map[string]*record // by path
}

// ReadRecords returns the records of the results folder dir.
func ReadRecords(dir string) Records { return Records{dir, map[string]*record{}} }

// Need adds the records that a system's stored design came from. Its simulator had that identity.
func (rs Records) Need(f *results.Folder, s *simulation.Simulator, identity string) error {
	all, errDesign := results.Read(f, results.TrainingFiles.Design.Of(s.Name))
	history, err := results.Read(f, results.WavesFile.Of(s.Name))
	if err = errors.Join(errDesign, err); err != nil {
		return err
	}
	d := Start(s, identity, simulation.Designs{Training: between(all, 0, s.Design.Points.Total()).Values})
	related := map[*workflow.System]int{} // the points that the waves so far have added
	states := append(slices.Clip(history.PlacedBy), results.Wave{Runs: history.Runs, RelatedRuns: history.RelatedRuns})
	for i, state := range history.PlacedBy {
		r, err := d.newRecord(state, between(all, d.History.Runs, states[i+1].Runs))
		for _, relative := range s.Relatives {
			if added := states[i+1].RelatedRuns[relative.Relation.Name] - state.RelatedRuns[relative.Relation.Name]; err == nil && added > 0 {
				err = r.relateStored(f, relative, related[relative], added)
				related[relative] += added
			}
		}
		if err != nil {
			return err
		}
		rs.needed[r.path] = r
		d.add(r)
	}
	return nil
}

// Verify returns the fault of each record, which is nil for an intact one, by its path in the results folder.
func (rs Records) Verify() map[string]error {
	paths := slices.Collect(maps.Keys(rs.needed))
	entries, _ := os.ReadDir(filepath.Join(rs.dir, Folder)) // there are none without adaptive waves
	for _, entry := range entries {
		if entry.Name()[0] != '.' { // a write that was cut short
			paths = append(paths, filepath.Join(rs.dir, Folder, entry.Name()))
		}
	}
	faults := map[string]error{}
	for _, path := range paths {
		name := Folder + "/" + filepath.Base(path)
		if faults[name] = (&record{path: path}).load(); errors.Is(faults[name], fs.ErrNotExist) {
			faults[name] = fmt.Errorf("%s is %w: the file is missing", name, store.ErrDamaged)
		}
	}
	return faults
}

// Mend writes the needed records again that are damaged, and removes the other damaged ones.
func (rs Records) Mend(log *zap.Logger) (err error) {
	faults := rs.Verify()
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		path := filepath.Join(rs.dir, name)
		if r := rs.needed[path]; r != nil && errors.Is(faults[name], store.ErrDamaged) {
			log.Warn(fmt.Sprintf("%v; it is written again from the stored design", faults[name]))
			err = errors.Join(err, r.save())
		} else if errors.Is(faults[name], store.ErrDamaged) {
			log.Warn(fmt.Sprintf("%v; its wave is placed again if it is needed", faults[name]))
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
