package store

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Codec names an artifact, and says how a T is written to it and read back.
type Codec[T any] struct {
	Name   string
	Encode func(io.Writer, T) error
	Decode func([]byte) (T, error)
	// Cached keeps the value in memory once it has been written or read, for one
	// that is costly to decode. Nobody may then change it.
	Cached bool
}

// TableCodec is the codec of an Arrow file.
func TableCodec[T any](name string, to func(T) Table, from func(Table) (T, error)) Codec[T] {
	return Codec[T]{
		Name:   name,
		Encode: func(w io.Writer, v T) error { return Encode(w, to(v)) },
		Decode: func(data []byte) (v T, err error) {
			t, err := Decode(data)
			if err != nil {
				return v, err
			}
			return from(t)
		},
	}
}

// JSONCodec is the codec of a JSON file.
func JSONCodec[T any](name string) Codec[T] {
	return Codec[T]{
		Name:   name,
		Encode: func(w io.Writer, v T) error { return WriteJSON(w, v) },
		Decode: func(data []byte) (v T, err error) { err = Unmarshal(data, &v); return v, err },
	}
}

// BytesCodec is the codec of a file that is kept as it is.
func BytesCodec(name string) Codec[[]byte] {
	return Codec[[]byte]{
		Name:   name,
		Encode: func(w io.Writer, data []byte) error { _, err := w.Write(data); return err },
		Decode: func(data []byte) ([]byte, error) { return data, nil },
	}
}

// Of returns the codec of a system's own copy, as in design.pbpb.arrow.
func (c Codec[T]) Of(system string) Codec[T] {
	if extension := filepath.Ext(c.Name); system != "" {
		c.Name = strings.TrimSuffix(c.Name, extension) + "." + system + extension
	}
	return c
}

// WithCache returns the codec with Cached set.
func (c Codec[T]) WithCache() Codec[T] {
	c.Cached = true
	return c
}

// decoded is a cached value, with the checksum of its file.
type decoded struct {
	sha256 string
	value  any
}

// Load reads an artifact, once it matches its checksum.
func Load[T any](f *Folder, c Codec[T]) (v T, err error) {
	artifact, _ := f.Artifact(c.Name)
	if d, ok := f.decoded[c.Name]; ok && d.sha256 == artifact.SHA256 {
		return d.value.(T), nil
	}
	data, err := f.Read(c.Name)
	if err != nil {
		return v, err
	}
	if v, err = c.Decode(data); err == nil {
		remember(f, c, artifact, v)
	}
	return v, err
}

// Save writes an artifact, with the given permissions before the umask. It counts once a step commits it.
func Save[T any](f *Folder, c Codec[T], v T, mode fs.FileMode) (Artifact, error) {
	if err := os.MkdirAll(filepath.Dir(f.Path(c.Name)), 0o777); err != nil {
		return Artifact{}, err
	}
	artifact, err := writeFile(f.Path(c.Name), mode, func(w io.Writer) error { return c.Encode(w, v) })
	if err == nil {
		remember(f, c, artifact, v)
	}
	return artifact, err
}

func remember[T any](f *Folder, c Codec[T], artifact Artifact, v T) {
	if c.Cached {
		f.decoded[c.Name] = decoded{artifact.SHA256, v}
	}
}
