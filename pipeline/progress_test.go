package pipeline

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/emucal/emucal/internal/lists"
)

func TestALongStepLogsItsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		progress, end := Options{Log: zap.New(core)}.Track("simulate")
		time.Sleep(35 * time.Second)
		progress(50, 100, "") // runs that were made before
		time.Sleep(20 * time.Second)
		progress(60, 100, "")
		time.Sleep(10 * time.Second)
		progress(1, 100, "held out")
		time.Sleep(20 * time.Second)
		progress(21, 100, "held out")
		time.Sleep(10 * time.Second)
		end()
		time.Sleep(time.Minute)
		got := lists.Map(logs.All(), func(e observer.LoggedEntry) string { return e.Message })
		want := []string{
			"simulate has run for 30s",
			"simulate has run for 1m0s: 60 of 100, about 1m15s left",
			"simulate has run for 1m30s: 21 of 100 (held out), about 1m14s left",
		}
		if !slices.Equal(got, want) {
			t.Errorf("the log is %q", got)
		}
	})
}
