package campaign

import (
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/emucal/emucal/simulator"
)

// BenchmarkAgainstXargs reports a campaign's throughput on a program of 20 ms, as
// a percentage of that of xargs -P on the same program.
func BenchmarkAgainstXargs(b *testing.B) {
	const (
		runs   = 500
		script = "sleep 0.02; echo y $((2 * $1)) >outputs.txt"
	)
	jobs := runtime.GOMAXPROCS(0)
	var ours, theirs time.Duration
	for b.Loop() {
		f := newFixture(b, "")
		f.Config.Command, f.Jobs = []string{"sh", "-c", script, "sh", "{x}"}, jobs
		start := time.Now()
		f.run(runs)
		ours += time.Since(start)

		xargs := exec.CommandContext(b.Context(), "xargs", "-n1", "-P"+strconv.Itoa(jobs), "sh", "-c", script, "sh")
		xargs.Dir, xargs.Stdin = b.TempDir(), strings.NewReader(strings.Repeat("1\n", runs))
		start = time.Now()
		f.must(xargs.Run())
		theirs += time.Since(start)
	}
	b.ReportMetric(100*theirs.Seconds()/ours.Seconds(), "%-of-xargs")
}

// BenchmarkResume takes up a finished campaign of 50,000 runs of 100 observables.
func BenchmarkResume(b *testing.B) {
	f := newFixture(b, "")
	f.Config = simulator.Config{Formula: map[string]string{}}
	for j := range 100 {
		name := fmt.Sprint("y", j)
		f.Config.Formula[name], f.Setup.Needed = "2 * x", append(f.Setup.Needed[:j], name)
	}
	f.run(50_000)
	for b.Loop() {
		f.run(50_000)
	}
}

// BenchmarkIdentity finds a simulator unchanged that has a folder of 100,000 tables.
func BenchmarkIdentity(b *testing.B) {
	f := newFixture(b, `ls "$here/tables" >/dev/null`)
	for i := range 100_000 {
		f.write(fmt.Sprintf("tables/%d/%d.dat", i/1000, i), "1")
	}
	f.run(2)
	for b.Loop() {
		if _, changed := f.identity(); changed != "" {
			b.Fatal(changed)
		}
	}
}
