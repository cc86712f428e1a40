package cache

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/store"
)

// depth says which of a step's inputs a key collects. Each takes in those before it.
type depth int

const (
	settings   depth = iota // the workflow file
	sources                 // the files that it names
	everything              // the artifacts of other steps, and the algorithm's version
)

// Key collects a step's inputs, under the names by which a rerun is explained.
type Key struct {
	depth  depth
	system string
	inputs store.Inputs
	err    *error
}

// Setting adds a part of the workflow.
func (k *Key) Setting(name string, value any) {
	k.add(settings, name, func() (string, error) { return Digest(value), nil })
}

// Source adds the digest of something that the workflow names, such as a file.
func (k *Key) Source(name string, digest func() (string, error)) { k.add(sources, name, digest) }

// Derived adds the digest of something that emucal has worked out from the other inputs.
func (k *Key) Derived(name string, digest func() (string, error)) { k.add(everything, name, digest) }

// Of returns a key that adds to k, under names that end in the system's.
func (k Key) Of(system string) *Key {
	k.system = system
	return &k
}

// NameOf returns the name that an input has in a key [Key.Of] a system.
func NameOf(input, system string) string { return strings.TrimSuffix(input+" of "+system, " of ") }

func (k *Key) add(d depth, name string, digest func() (string, error)) {
	if d > k.depth {
		return
	}
	if sum, err := digest(); err != nil {
		*k.err = cmp.Or(*k.err, err)
	} else {
		k.inputs[NameOf(name, k.system)] = sum
	}
}

// inputs returns those that could be had, and the first error.
func (s Step) inputs(f *store.Folder, d depth) (_ store.Inputs, err error) {
	k := &Key{depth: d, inputs: store.Inputs{}, err: &err}
	k.Derived("algorithm", func() (string, error) { return strconv.Itoa(s.Version), nil })
	for _, name := range s.Needs {
		if artifact, _ := f.Artifact(name); f.Has(name) {
			k.Derived(name, func() (string, error) { return artifact.SHA256, nil })
		}
	}
	if s.Key != nil {
		s.Key(k)
	}
	return k.inputs, err
}

// Digests is the version of [Digest], and of what the steps give it. The first release has 0.
const Digests = 1

// Rekey migrates a manifest whose settings were hashed in another way, given the
// steps of the workflow that made it. It changes no file.
func Rekey(f *store.Folder, steps []Step) {
	if f.Manifest.Latest.Digests == Digests {
		return
	}
	f.Manifest.Latest.Digests = Digests
	for _, s := range steps {
		if stored := f.Manifest.Steps[s.Name].Inputs; stored != nil && f.Current(s.Name) {
			inputs, _ := s.inputs(f, settings) // a setting cannot fail
			maps.Copy(stored, inputs)
		}
	}
}

// Edited lists the settings and sources that have changed since the current
// steps ran. The error is that of the first source that could not be read.
func Edited(f *store.Folder, steps []Step) (names []string, err error) {
	for _, s := range steps {
		if !f.Current(s.Name) {
			continue
		}
		inputs, unread := s.inputs(f, sources)
		for name, sum := range inputs {
			if stored, known := f.Manifest.Steps[s.Name].Inputs[name]; known && stored != sum {
				names = append(names, name)
			}
		}
		err = cmp.Or(err, unread)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Digest returns a hash of plain data. Fields go by their keys in the workflow
// file, and count only if set, so a new setting leaves the old digests as they are.
func Digest(value any) string { return store.Hash(appendValue(nil, reflect.ValueOf(value))) }

func appendValue(text []byte, v reflect.Value) []byte {
	var members []string
	switch v.Kind() {
	case reflect.Invalid:
		return append(text, "null"...)
	case reflect.Pointer, reflect.Interface:
		return appendValue(text, v.Elem())
	case reflect.String:
		return strconv.AppendQuote(text, v.String())
	case reflect.Slice, reflect.Array:
		text = append(text, '[')
		for i := range v.Len() {
			text = append(appendValue(text, v.Index(i)), ',')
		}
		return append(text, ']')
	case reflect.Map:
		for key, value := range v.Seq2() {
			members = append(members, string(appendValue(append(appendValue(nil, key), ':'), value)))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); !value.IsZero() {
				members = append(members, string(appendValue([]byte(cmp.Or(name, field.Name)+":"), value)))
			}
		}
	default: // a number, with all its digits, or a boolean
		return fmt.Append(text, v)
	}
	slices.Sort(members)
	return fmt.Appendf(text, "{%s}", strings.Join(members, ","))
}
