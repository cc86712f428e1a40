package serve

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pipeline"
)

// maxMessage is far above any request: a million points of 500 parameters take 4 GB.
const maxMessage = 1 << 34

// A message starts with the lengths of its header and of its body.
const prefixBytes = 16

// read returns the next request's header, and its body of numbers.
func read(in *bufio.Reader) (header []byte, body []float64, err error) {
	var prefix [prefixBytes]byte
	if _, err := io.ReadFull(in, prefix[:]); err != nil {
		return nil, nil, err
	}
	headerBytes, bodyBytes := binary.NativeEndian.Uint64(prefix[:]), binary.NativeEndian.Uint64(prefix[8:])
	if max(headerBytes, bodyBytes) > maxMessage || bodyBytes%8 != 0 {
		return nil, nil, fmt.Errorf("this is no request of the Python package, or it has more than %d bytes", maxMessage)
	}
	header, body = make([]byte, headerBytes), make([]float64, bodyBytes/8)
	if _, err = io.ReadFull(in, header); err == nil {
		_, err = io.ReadFull(in, bytesOf(body))
	}
	return header, body, err
}

func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values)) //nolint:gosec // a view of the same memory
}

// event is the header of a message to the client. The last of a request has Done or Error.
type event struct {
	Progress *pipeline.Progress `json:"progress,omitempty"`
	// Log is text that the command line prints on standard error.
	Log string `json:"log,omitempty"`

	Done  any    `json:"done,omitempty"`
	Error string `json:"error,omitempty"`
	// Input is set for an error that is a mistake in the input.
	Input *fault.Input `json:"input,omitempty"`
}

// Client receives what a request has to say while it is being served, from any goroutine.
type Client struct {
	mu  sync.Mutex
	out *bufio.Writer
	// gone is called if the client no longer listens.
	gone func()
}

// Write passes on text for standard error.
func (c *Client) Write(text []byte) (int, error) {
	c.send(&event{Log: string(text)})
	return len(text), nil
}

// Progress passes on how far a step has come.
func (c *Client) Progress(p pipeline.Progress) { c.send(&event{Progress: &p}) }

// send writes one message, whose body is the parts in turn. Without an event it has no header.
func (c *Client) send(e *event, parts ...[]byte) {
	var header []byte
	if e != nil {
		header, _ = json.Marshal(e) //nolint:errchkjson // an event holds only text and whole numbers
	}
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	prefix := binary.NativeEndian.AppendUint64(make([]byte, 0, prefixBytes), uint64(len(header)))
	prefix = binary.NativeEndian.AppendUint64(prefix, uint64(size))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, part := range slices.Concat([][]byte{prefix, header}, parts) {
		_, _ = c.out.Write(part) // Flush repeats the error
	}
	if c.out.Flush() != nil {
		c.gone()
	}
}
