// Package fault describes mistakes in what a user gave, as opposed to failures
// of the program or the machine. The command line exits with status 2 on them.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Input says where a user's input is wrong, why, and what to do about it.
type Input struct {
	File string
	Line int // counted from 1; 0 when unknown
	// Key is the path of the setting at fault, such as "data.systematics.lumi"
	// or "parameters[2].prior". Packages that never see the workflow file set
	// it, and the pipeline turns it into a file and line.
	Key   string
	Cause string
	Fix   string
}

// At reports a mistake at a line of a file.
func At(file string, line int, format string, args ...any) *Input {
	return &Input{File: file, Line: line, Cause: fmt.Sprintf(format, args...)}
}

// Setting reports a mistake in the setting with the given key.
func Setting(key, format string, args ...any) *Input {
	return &Input{Key: key, Cause: fmt.Sprintf(format, args...)}
}

// WithFix adds what the user should do, and returns e.
func (e *Input) WithFix(format string, args ...any) *Input {
	e.Fix = fmt.Sprintf(format, args...)
	return e
}

func (e *Input) Error() string {
	var parts []string
	switch {
	case e.File != "" && e.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d", e.File, e.Line))
	case e.File != "":
		parts = append(parts, e.File)
	}
	if e.Key != "" {
		parts = append(parts, e.Key)
	}
	text := strings.Join(append(parts, e.Cause), ": ")
	if e.Fix != "" {
		text += "\n  " + e.Fix
	}
	return text
}

// IsInput reports whether err is, or wraps, an [Input].
func IsInput(err error) bool {
	_, ok := errors.AsType[*Input](err)
	return ok
}
