// Package serve answers the Python package over a pair of pipes.
//
// A message is two 64-bit lengths, a header of JSON and a body, all in this machine's byte order. The client
// sends one [request] at a time and reads [event]s until the last. A table travels as an Arrow file. A matrix
// travels as the buffer of an Arrow array of doubles, row by row, without Arrow's own header,
// which would cost more than a small prediction does.
//
// Each request names all that it needs, so a new server can take the place of one that has ended.
// That is how work is interrupted: the client ends the server, and finished work is kept as on the command line.
package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// request has one of Command, Open and Function.
type request struct {
	// Command is a command line. The reply's body is what it prints.
	Command []string `json:"command"`
	// Open is the path of results. The reply is their [identity].
	Open string `json:"open"`
	// Function is evaluated at the points in the body. The reply is the results' rows, in order and in
	// messages without a header. Without points, the reply is the function's [signature].
	Function *call `json:"function"`

	// Results are those of the function, or those that must still be in place for the command.
	Results identity `json:"results"`
	// Dir and Env, if given, are the client's present folder and environment.
	Dir string   `json:"dir"`
	Env []string `json:"env"`
}

// Command runs a command line. Its standard error is the client.
type Command func(ctx context.Context, args []string, stdout io.Writer, client *Client) error

type server struct {
	client  *Client
	command Command
	recent  sessions
}

// pipeBytes is the usual capacity of a pipe.
const pipeBytes = 1 << 16

// Serve answers requests until the client closes either pipe, or a request ends with ctx done.
func Serve(ctx context.Context, in io.Reader, out io.Writer, command Command) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{client: &Client{out: bufio.NewWriterSize(out, pipeBytes), gone: cancel}, command: command}
	defer s.recent.keep(0)
	for requests := bufio.NewReaderSize(in, pipeBytes); ctx.Err() == nil; {
		header, points, err := read(requests)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.answer(ctx, header, points); err != nil {
			input, _ := errors.AsType[*fault.Input](err)
			s.client.send(&event{Error: err.Error(), Input: input})
		}
	}
	return nil
}

func (s *server) answer(ctx context.Context, header []byte, points []float64) error {
	if f := s.recent.function(header); f != nil && len(points) > 0 {
		return f.stream(ctx, s.client, points)
	}
	var r request
	if err := json.Unmarshal(header, &r); err != nil {
		return err
	}
	if err := r.adoptSurroundings(); err != nil {
		return err
	}
	switch {
	case r.Command != nil:
		return s.run(ctx, r)
	case r.Function == nil:
		_, id, err := open(r.Open)
		if err == nil {
			s.client.send(&event{Done: id})
		}
		return err
	}
	session, err := s.recent.of(r.Results, s.client)
	if err != nil {
		return err
	}
	f, err := session.function(ctx, *r.Function)
	if err != nil {
		return err
	}
	if len(points) == 0 {
		s.client.send(&event{Done: f.signature})
		return nil
	}
	session.byHeader[string(header)] = f
	return f.stream(ctx, s.client, points)
}

func (s *server) run(ctx context.Context, r request) error {
	if r.Results.Dir != "" {
		if _, err := r.Results.reopen(); err != nil {
			return err
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0)) // --jobs lowers it
	var stdout bytes.Buffer
	err := s.command(ctx, r.Command, &stdout, s.client)
	if err == nil {
		s.client.send(&event{Done: true}, stdout.Bytes())
	}
	return err
}

// adoptSurroundings makes paths and simulators behave as if the client had started this process just now.
func (r request) adoptSurroundings() error {
	if r.Dir == "" {
		return nil
	}
	os.Clearenv()
	for _, variable := range r.Env {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("the variable %q: %w", name, err)
		}
	}
	return os.Chdir(r.Dir)
}
