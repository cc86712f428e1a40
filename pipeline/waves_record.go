package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/simulator/campaign"
)

const waveFormat = 1

// placedWave is the record of an adaptive wave, written before its first run. It
// is kept with the runs, which could not be found again without it, and like
// them it is never deleted.
type placedWave struct {
	Format   int         `json:"format"`
	PlacedBy Wave        `json:"placed_by"`
	Points   [][]float64 `json:"points"`
}

// nextWavePath names the next wave's record after what it must not outlive: the
// simulator, the seed, the points before it and its size.
func (g *growth) nextWavePath(ctx context.Context) (string, error) {
	points, seeds := g.plannedRuns(g.designs)
	results, identity, err := g.campaign.Recall(ctx, points, seeds)
	g.outputs = results
	sum := store.Hash([]byte(marshal([]any{
		g.Name, identity, g.results.Workflow.Seed, g.Names(), g.designs[0].RawMatrix().Data, g.Design.Adaptive[len(g.placedBy)],
	})))
	return filepath.Join(g.campaign.Dir, "waves", sum), g.Locate(err)
}

// withRecordedWaves returns a system's campaign with the adaptive waves that are already placed.
func (s *System) withRecordedWaves(ctx context.Context, c campaign.Campaign, designs []*mat.Dense) (*growth, error) {
	g := &growth{System: s, campaign: c, designs: designs}
	for !g.done() {
		path, err := g.nextWavePath(ctx)
		if err != nil {
			return nil, err
		}
		wave, err := loadWave(path, zap.NewNop()) // damage is reported when the wave is placed again
		if wave == nil || err != nil {
			return g, err
		}
		g.add(wave)
	}
	return g, nil
}

// save writes a checksum, and the JSON on the line below.
func (w *placedWave) save(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	makeFinite(w)
	text := marshal(w)
	_, err := store.WriteFile(path, func(file io.Writer) error {
		_, err := fmt.Fprintf(file, "%s\n%s", store.Hash([]byte(text)), text)
		return err
	})
	return err
}

// loadWave returns nil if the wave has no intact record.
func loadWave(path string, log *zap.Logger) (*placedWave, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	sum, text, _ := bytes.Cut(data, []byte("\n"))
	if string(sum) != store.Hash(text) {
		log.Warn(fmt.Sprintf("%s is damaged, so its wave is placed again", path))
		return nil, nil
	}
	var w placedWave
	if err = json.Unmarshal(text, &w); w.Format != waveFormat {
		return nil, fmt.Errorf("%s has format %d, and this emucal reads format %d", path, w.Format, waveFormat)
	}
	return &w, err
}
