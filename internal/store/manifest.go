package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

// Format is the version of the manifest and of every artifact's layout.
const Format = 1

// ManifestName is the manifest's file in a results folder.
const ManifestName = "manifest.json"

// Manifest says what is in a results folder and what each file was made from.
type Manifest struct {
	Format int `json:"format"`
	// Steps holds each finished step under its name.
	Steps  map[string]Entry `json:"steps"`
	Latest Latest           `json:"latest"`
	// SHA256 is that of the manifest's compact JSON, with this field empty.
	SHA256 string `json:"sha256"`
}

// Latest describes the most recent run.
type Latest struct {
	// Workflow is the workflow file's path from the results folder.
	Workflow string `json:"workflow"`
	// Steps are those whose files belong to that workflow. The files of any other
	// step are left from an earlier one, and are not read.
	Steps []StepState `json:"steps"`
	// Digests is the version of the way in which their settings were hashed.
	Digests int `json:"digests,omitempty"`
}

// StepState names a current step, and says whether the latest run found it up to date.
type StepState struct {
	Name   string `json:"name"`
	Cached bool   `json:"cached"`
}

func (m Manifest) checksum() string {
	m.SHA256 = ""
	text, _ := json.Marshal(m) // it holds nothing that JSON lacks
	return Hash(text)
}

// Entry records one finished step.
type Entry struct {
	Key       string              `json:"key"`
	Inputs    Inputs              `json:"inputs"`
	Artifacts map[string]Artifact `json:"artifacts"`
	Seconds   float64             `json:"seconds"` // the wall time that it took
}

// Artifact identifies the contents of one file.
type Artifact struct {
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
	Format int    `json:"format"`
}

// Inputs holds a hash of everything that a step's result depends on, under a
// name that can be shown to the user when it changes.
type Inputs map[string]string

// Key is the hash of all the inputs.
func (in Inputs) Key() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(in)) {
		fmt.Fprintf(hash, "%q=%q\n", name, in[name])
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Changes lists the inputs that differ from the earlier ones, in order of name.
func (in Inputs) Changes(earlier Inputs) (names []string) {
	all := maps.Clone(in)
	maps.Copy(all, earlier)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if in[name] != earlier[name] {
			names = append(names, name)
		}
	}
	return names
}

// Hash returns the SHA-256 of data, in hexadecimal.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// HashFile returns the SHA-256 of a file's contents, in hexadecimal.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
