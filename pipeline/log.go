package pipeline

import (
	"io"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/emucal/emucal/internal/version"
	"github.com/emucal/emucal/pipeline/results"
)

// logToFolder also sends the log, in full and as JSON, to the results folder.
func (p *plan) logToFolder() (closeLog func(outcome error), err error) {
	file, err := os.OpenFile(p.folder.Path(results.LogFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.ISO8601TimeEncoder
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(file), zap.DebugLevel)
	// A full disk is reported once, by the step that fails, and not by every line of the log.
	p.options.Log = zap.New(zapcore.NewTee(p.options.Logger().Core(), core), zap.ErrorOutput(zapcore.AddSync(io.Discard)))
	p.options.Log.Debug("started", zap.String("version", version.String()), zap.String("workflow", p.workflow.File()))
	return func(outcome error) {
		zap.New(core).Info("ended", zap.Error(p.workflow.Locate(outcome)))
		_ = file.Close() // no result depends on the log
	}, nil
}
