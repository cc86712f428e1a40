package process

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// Of a long log, the start shows how a program was set up and the end why it died.
const (
	logHead = 16 << 10
	logTail = 48 << 10
)

// ReadLog returns the text of a log, without its middle if it is long. A log that
// cannot be read is empty.
func ReadLog(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	part := func(offset, length int64) string {
		text := make([]byte, length)
		n, _ := file.ReadAt(text, offset)
		return strings.ToValidUTF8(string(text[:n]), "?")
	}
	if size <= logHead+logTail {
		return part(0, size)
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", part(0, logHead), size-logHead-logTail, part(size-logTail, logTail))
}

// Printed quotes the last lines of a log, if it has any, to end a message with.
func Printed(log string) string {
	const shown = 15
	if log = strings.TrimSpace(log); log == "" {
		return ""
	}
	lines := strings.Split(log, "\n")
	return ". It printed:\n    " + strings.Join(lines[max(0, len(lines)-shown):], "\n    ")
}
