package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/emucal/emucal/pipeline"
)

// console shows a long command's stages and warnings on standard error. If that
// is a terminal, it also shows the step in progress: its log, and a bar. Otherwise
// a long step gets a line now and then.
type console struct {
	log *zap.Logger

	mu     sync.Mutex
	stderr io.Writer
	live   bool
	bars   *mpb.Progress // nil between steps
	bar    *mpb.Bar
	note   atomic.Value
}

func newConsole(stderr io.Writer, quiet, verbose bool) *console {
	c := &console{stderr: stderr, live: !quiet && isTerminal(stderr)}
	level := zap.InfoLevel
	if quiet {
		level = zap.WarnLevel
	} else if verbose {
		level = zap.DebugLevel
	}
	c.log = zap.New(lineCore{LevelEnabler: level, out: c, terse: !c.live && !verbose, bar: c.live})
	return c
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Write prints above the bar, if there is one.
func (c *console) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bars != nil {
		return c.bars.Write(line)
	}
	return c.stderr.Write(line)
}

func (c *console) progress(p pipeline.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case p.Ended && c.bars != nil:
		c.bar.Abort(true)
		c.bars.Wait()
		c.bars = nil
	case c.live && !p.Ended:
		c.note.Store(p.Note)
		if c.bars == nil {
			c.bars = mpb.New(mpb.WithOutput(c.stderr), mpb.WithWidth(barWidth))
			c.bar = c.bars.AddBar(0,
				mpb.PrependDecorators(decor.Name(fmt.Sprintf("%-*s ", nameWidth, p.Step))),
				mpb.AppendDecorators(decor.CountersNoUnit("%d/%d "), decor.Any(func(decor.Statistics) string { return c.note.Load().(string) })))
		}
		c.bar.SetTotal(int64(p.Total), false)
		c.bar.SetCurrent(int64(p.Done))
	}
}

const (
	nameWidth = 9 // that of the longest stage
	barWidth  = 24
)

// lineCore prints log entries for people: zap's console encoder shows their
// fields as JSON.
type lineCore struct {
	zapcore.LevelEnabler
	out    io.Writer
	fields []zap.Field
	// terse leaves out what steps log under their names, but for warnings.
	terse bool
	// bar says that a bar shows the progress, in place of its log.
	bar bool
}

func (c lineCore) With(fields []zap.Field) zapcore.Core {
	c.fields = append(c.fields[:len(c.fields):len(c.fields)], fields...)
	return c
}

func (c lineCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	aside := entry.LoggerName != "" && entry.Level < zap.WarnLevel
	hidden := c.terse && aside
	if entry.LoggerName == pipeline.ProgressLog {
		hidden = c.bar
	}
	if c.Enabled(entry.Level) && !hidden {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (c lineCore) Write(entry zapcore.Entry, fields []zap.Field) error {
	var line strings.Builder
	if entry.LoggerName != "" {
		fmt.Fprintf(&line, "%-*s ", nameWidth, entry.LoggerName)
	}
	if entry.Level >= zap.WarnLevel {
		line.WriteString("warning: ")
	}
	line.WriteString(entry.Message)
	for _, field := range append(c.fields[:len(c.fields):len(c.fields)], fields...) {
		values := zapcore.NewMapObjectEncoder()
		field.AddTo(values)
		fmt.Fprintf(&line, ", %s %v", field.Key, values.Fields[field.Key])
	}
	_, err := fmt.Fprintln(c.out, line.String())
	return err
}

func (lineCore) Sync() error { return nil }
