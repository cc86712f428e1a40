package pipeline

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"go.uber.org/zap"
)

func TestWaveRecords(t *testing.T) {
	path := filepath.Join(t.TempDir(), "waves", "record")
	load := func() (*placedWave, error) { return loadWave(path, zap.NewNop()) }
	wave := &placedWave{Format: waveFormat, PlacedBy: Wave{Runs: 3}, Points: [][]float64{{1.0 / 3, 1e-300}}}
	if err := wave.save(path); err != nil {
		t.Fatal(err)
	}
	if got, err := load(); err != nil || !reflect.DeepEqual(got, wave) {
		t.Errorf("got %v and %v, want %v", got, err, wave)
	}

	wave.Format++
	if err := wave.save(path); err != nil {
		t.Fatal(err)
	}
	if _, err := load(); err == nil {
		t.Error("an unknown format was accepted")
	}

	if err := os.Truncate(path, 100); err != nil {
		t.Fatal(err)
	}
	if got, err := load(); got != nil || err != nil {
		t.Errorf("a damaged record gave %v and %v", got, err)
	}
}
