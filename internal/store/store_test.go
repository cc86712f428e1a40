package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func sample() Table {
	return Table{
		Columns: []Column{
			{"x", []float64{1.5, -2}}, {"n", []int64{7, 8}}, {"ok", []bool{true, false}},
			{"name", []string{"η/s", ""}}, {"arrays", [][]float64{{1, 2, 3}, {4}}},
		},
		Meta: map[string]string{"b": "2", "a": "1"},
	}
}

func encoded(t testing.TB) []byte {
	var b bytes.Buffer
	if err := Encode(&b, sample()); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestRoundTrip(t *testing.T) {
	got, err := Decode(encoded(t))
	if err != nil || !reflect.DeepEqual(got, sample()) {
		t.Fatalf("got %v, %v", got, err)
	}
	for range 10 {
		if a, b := encoded(t), encoded(t); !bytes.Equal(a, b) {
			t.Fatal("equal tables gave different bytes")
		}
	}
}

func TestEncodeRefusesBadColumns(t *testing.T) {
	for _, values := range []any{[]float64{1}, []int{1, 2}} {
		table := sample()
		table.Add("bad", values)
		if err := Encode(io.Discard, table); err == nil || !strings.Contains(err.Error(), `"bad"`) {
			t.Errorf("%T: %v", values, err)
		}
	}
}

// Most damaged bytes must be noticed, and none may crash or exhaust memory.
func TestDecodeSurvivesDamage(t *testing.T) {
	good, refused := encoded(t), 0
	for i := range good {
		for _, mask := range []byte{0x7f, 0xff} {
			bad := bytes.Clone(good)
			bad[i] ^= mask
			if _, err := Decode(bad); err != nil {
				refused++
			}
		}
		if _, err := Decode(good[:i]); err == nil {
			t.Errorf("a file cut to %d bytes was accepted", i)
		}
	}
	if refused < len(good)/2 {
		t.Errorf("only %d damaged files were refused", refused)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if table, err := Decode(data); err == nil {
			if err := Encode(io.Discard, table); err != nil {
				t.Fatalf("a decoded table cannot be encoded: %v", err)
			}
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sampleFile(name string) Codec[Table] {
	return Codec[Table]{Name: name, Encode: Encode, Decode: Decode}
}

func commit(t *testing.T, f *Folder, in Inputs, name string) {
	t.Helper()
	artifact, err := Save(f, sampleFile(name), sample(), 0o666)
	must(t, err)
	must(t, f.Commit("train", Entry{Inputs: in, Artifacts: map[string]Artifact{name: artifact}}))
}

func TestMissGivesItsReason(t *testing.T) {
	f, err := Open(t.TempDir())
	if !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	in := Inputs{"seed": "1", "runs": "abc"}
	expect := func(in Inputs, want string) {
		t.Helper()
		if got := f.Miss("train", in); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(in, "not run yet")
	commit(t, f, in, "a.arrow")
	f, err = Open(f.Dir)
	must(t, err)
	expect(in, "")
	expect(Inputs{"seed": "2", "runs": "abc", "kernel": "x"}, "changed: kernel, seed")

	data := encoded(t)
	data[len(data)/2] ^= 1
	must(t, os.WriteFile(f.Path("a.arrow"), data, 0o666))
	expect(in, "a.arrow is damaged: its checksum is not the recorded one")
	if _, err := Load(f, sampleFile("a.arrow")); !errors.Is(err, ErrDamaged) {
		t.Errorf("a damaged table was read: %v", err)
	}

	commit(t, f, in, "b.arrow")
	if _, err := os.Stat(f.Path("a.arrow")); err == nil {
		t.Error("a file that the step no longer makes was left")
	}
	must(t, os.Remove(f.Path("b.arrow")))
	expect(in, "b.arrow is damaged: the file is missing")
}

func TestOpenRefusesOtherFormats(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]string{
		`{"format": 2, "steps": []}`: "has format 2", `{"format": 1, "st`: "is damaged", `{"format": 1, "steps": {}, "sha256": "0"}`: "is damaged",
	} {
		must(t, os.WriteFile(filepath.Join(dir, ManifestName), []byte(text), 0o666))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAStepWhoseFileWasTakenIsAMiss(t *testing.T) {
	f, _ := Open(t.TempDir())
	in := Inputs{"seed": "1"}
	commit(t, f, in, "a.arrow")
	must(t, f.Commit("other", Entry{Inputs: in, Artifacts: maps.Clone(f.Manifest.Steps["train"].Artifacts)}))
	if f.Miss("train", in) == "" {
		t.Error("the first step still counts as done")
	}
	must(t, f.Drop("train"))
	must(t, f.Check("a.arrow"))
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.json")
	must(t, WriteFile(path, []byte("1\n")))
	_, err := writeFile(path, 0o666, func(w io.Writer) error { fmt.Fprint(w, strings.Repeat("x", 1<<17)); return io.ErrShortWrite })
	data, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(dir)
	if !errors.Is(err, io.ErrShortWrite) || string(data) != "1\n" || len(entries) != 1 {
		t.Errorf("error %v, contents %q, files %v", err, data, entries)
	}
}

func TestLockNamesItsHolderAndSweeps(t *testing.T) {
	dir := t.TempDir()
	leftover := filepath.Join(dir, ".runs.arrow5577006791947779410")
	must(t, os.WriteFile(leftover, nil, 0o666))
	unlock, err := Lock(dir)
	must(t, err)
	if _, err := os.Stat(leftover); err == nil {
		t.Error("a temporary file was left")
	}
	if _, err := Lock(dir); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
		t.Errorf("second lock: %v", err)
	}
	must(t, unlock())
	unlock, err = Lock(dir)
	must(t, err)
	must(t, unlock())
}
