package cache

import (
	"bytes"
	"os"

	"github.com/emucal/emucal/internal/store"
)

// Checkpoint is a file with the state of unfinished work. It holds only for the inputs that have its Key.
type Checkpoint struct{ Path, Key string }

// Save replaces the state.
func (c Checkpoint) Save(state []byte) error {
	return store.WriteFile(c.Path, append([]byte(c.seal(state)+"\n"), state...))
}

// Load returns the state, or nil if there is no intact one for these inputs. Without it the same result takes longer.
func (c Checkpoint) Load() []byte {
	saved, _ := os.ReadFile(c.Path)
	if seal, state, _ := bytes.Cut(saved, []byte("\n")); string(seal) == c.seal(state) {
		return state
	}
	return nil
}

// Remove deletes the file, if there is one.
func (c Checkpoint) Remove() { _ = os.Remove(c.Path) }

func (c Checkpoint) seal(state []byte) string { return c.Key + store.Hash(state) }
