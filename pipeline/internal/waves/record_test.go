package waves

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/results"
)

func TestRecords(t *testing.T) {
	path := filepath.Join(t.TempDir(), "waves", "record")
	wave, got := &record{Format: recordFormat, PlacedBy: results.Wave{Runs: 3}, Points: [][]float64{{1.0 / 3, 1e-300}}, path: path}, &record{path: path}
	if err := errors.Join(wave.save(), got.load()); err != nil || !reflect.DeepEqual(got, wave) {
		t.Errorf("got %v and %v, want %v", got, err, wave)
	}
	wave.Format++
	if err := wave.save(); err != nil || got.load() == nil {
		t.Errorf("an unknown format was accepted (%v)", err)
	}
	if err := os.Truncate(path, 100); err != nil || !errors.Is(got.load(), store.ErrDamaged) {
		t.Errorf("a cut record gave %v (%v)", got.load(), err)
	}
}
