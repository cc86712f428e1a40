// Package journal stores JSON values in files that survive a crash, a full disk
// and damage to any one place.
//
// An entry is a line: a CRC-32 of the rest in eight hexadecimal digits, a blank,
// the format's version, a blank, and the value. Every entry is written twice,
// each time between newlines of its own, so that neither a torn write nor a
// flipped byte reaches the other copy or a neighbour. Readers skip any line whose
// checksum is wrong, and any that repeats the entry before it.
package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

const version = "1"

func frame(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return twice(append([]byte(version+" "), text...)), nil
}

func twice(body []byte) []byte {
	return bytes.Repeat(fmt.Appendf(nil, "\n%s %s\n", checksum(body), body), 2)
}

func checksum(body []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(body)) }

// Read calls each with every intact entry of a file. A missing file has none.
func Read[T any](path string, each func(T)) error { return ReadText(path, decoder(each)) }

func decoder[T any](each func(T)) func([]byte) error {
	return func(text []byte) error {
		var value T
		err := json.Unmarshal(text, &value)
		if err == nil {
			each(value)
		}
		return err
	}
}

// ReadText is [Read] without the decoding. The text is valid only during the call.
func ReadText(path string, each func(text []byte) error) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if _, err := scan(file, each); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func scan(r io.Reader, each func(text []byte) error) (damaged int, err error) {
	return intact(r, func(body []byte) error {
		format, text, _ := bytes.Cut(body, []byte(" "))
		if string(format) != version {
			return fmt.Errorf("written in format %s, but this emucal reads only format %s", format, version)
		}
		return each(text)
	})
}

// intact visits what each entry's checksum covers, and counts the damaged lines.
func intact(r io.Reader, visit func(body []byte) error) (damaged int, err error) {
	const longestEntry = 1 << 30
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, longestEntry)
	var previous []byte
	for lines.Scan() {
		switch sum, body, _ := bytes.Cut(lines.Bytes(), []byte(" ")); {
		case len(lines.Bytes()) == 0:
		case !bytes.Equal(sum, checksum(body)):
			damaged++
		case !bytes.Equal(body, previous):
			previous = append(previous[:0], body...)
			if err := visit(body); err != nil {
				return damaged, err
			}
		}
	}
	return damaged, lines.Err()
}

// Verify fails if any line of a file is damaged, even though its copy is not. It
// shows each the text of every intact entry.
func Verify(path string, each func(text []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	damaged, err := scan(file, func(text []byte) error { each(text); return nil })
	if damaged > 0 {
		return fmt.Errorf("%s has %d damaged lines", path, damaged)
	}
	return err
}

// Mend rewrites a file, atomically, with two good copies of each entry that has one.
func Mend(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	mended, err := renameio.NewPendingFile(path, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer mended.Cleanup()
	_, err = intact(file, func(body []byte) error {
		_, err := mended.Write(twice(body))
		return err
	})
	if err != nil {
		return err
	}
	return mended.CloseAtomicallyReplace()
}

// Save replaces a file, atomically, by one that holds value alone.
func Save(path string, value any) error {
	entry, err := frame(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, entry, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

// Load returns what [Save] stored, or nil if the file is missing or unreadable.
func Load[T any](path string) (*T, error) {
	var last *T
	err := Read(path, func(value T) { last = &value })
	return last, err
}

// syncDelay is how long an entry may wait to be forced to the disk. A stream of
// short runs then shares one sync.
const syncDelay = time.Second

// Writer appends to a journal. An entry is safe from the death of this process
// once Append returns, and from that of the machine a second later.
type Writer struct {
	file *os.File

	mu        sync.Mutex
	scheduled *time.Timer
	err       error // of the first failed sync, which the system reports only once
}

// Open opens a journal for appending, and creates it if need be.
func Open(path string) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	return &Writer{file: file}, nil
}

// Append adds an entry.
func (w *Writer) Append(value any) error {
	entry, err := frame(value)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := w.file.Write(entry); err != nil {
		return err
	}
	if w.scheduled == nil {
		w.scheduled = time.AfterFunc(syncDelay, func() { _ = w.Sync() }) // the next call reports it
	}
	return w.err
}

// Sync waits until every entry is on the disk.
func (w *Writer) Sync() error {
	w.mu.Lock()
	if w.scheduled != nil {
		w.scheduled.Stop()
		w.scheduled = nil
	}
	w.mu.Unlock()
	err := w.file.Sync()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = cmp.Or(w.err, err)
	return w.err
}

// Close syncs and closes the journal.
func (w *Writer) Close() error { return errors.Join(w.Sync(), w.file.Close()) }
