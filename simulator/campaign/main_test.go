package campaign

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/plugins"
	"github.com/emucal/emucal/simulator"
)

// TestMain lets the test binary stand in for emucal, as a host that can be killed
// and as a cluster's worker, and for a plugin that runs a script.
func TestMain(m *testing.M) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	var err error
	switch append(os.Args, "")[1] {
	case "host":
		var h hosted
		if err = json.Unmarshal([]byte(os.Args[2]), &h); err == nil && h.FileLimit > 0 {
			err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: h.FileLimit, Max: h.FileLimit})
		}
		if err == nil {
			points, seeds := line(h.Points)
			_, err = Campaign{Dir: h.Dir, Config: h.Config, Setup: h.Setup, Jobs: 2}.Run(ctx, points, seeds)
		}
	case "worker":
		task, _ := strconv.Atoi(os.Args[3])
		err = Work(ctx, os.Args[2], task)
	case "plugin":
		slope, _ := os.ReadFile("slope.dat") // once, as a module is imported
		plugins.Serve(plugins.Model{Observables: []string{"y"}, Run: func(_ context.Context, p map[string]float64, _ uint64) (plugins.Result, error) {
			factor, _ := strconv.ParseFloat(string(slope), 64)
			return plugins.Result{Values: []float64{factor * p["x"]}}, exec.CommandContext(ctx, "sh", "model.sh", ".", fmt.Sprint(p["x"])).Run()
		}})
	default:
		stop()
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

type hosted struct {
	Dir       string
	Config    simulator.Config
	Setup     simulator.Setup
	Points    int
	FileLimit uint64
}

// line returns the points x = 0, 1, …, n−1.
func line(n int) (*mat.Dense, []uint64) {
	points, seeds := mat.NewDense(n, 1, nil), make([]uint64, n)
	for i := range n {
		points.Set(i, 0, float64(i))
		seeds[i] = uint64(100 + i)
	}
	return points, seeds
}

// fixture is a campaign on a shell script that notes each call, and that gives
// y = 2x unless the lines put before that do otherwise.
type fixture struct {
	Campaign
	t    testing.TB
	logs *observer.ObservedLogs
}

func newFixture(t testing.TB, lines string) *fixture {
	t.Helper()
	dir := filepath.Join(t.TempDir(), `it's 100%a "$HOME" dir`)
	core, logs := observer.New(zap.InfoLevel)
	self, _ := os.Executable()
	f := &fixture{t: t, logs: logs, Campaign: Campaign{
		Dir: filepath.Join(dir, "runs"), Jobs: 2, Log: zap.New(core),
		Config: simulator.Config{Command: []string{"sh", "{workflow}/model.sh", "{workflow}", "{x}", "{seed}"}},
		Setup:  simulator.Setup{Dir: dir, Parameters: []string{"x"}, Needed: []string{"y"}, Emucal: self},
	}}
	f.must(os.Mkdir(dir, 0o777))
	f.setModel(lines)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) write(name, text string) {
	path := filepath.Join(f.Setup.Dir, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o777))
	f.must(os.WriteFile(path, []byte(text), 0o777))
}

func (f *fixture) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(f.Setup.Dir, name))
	return string(text)
}

func (f *fixture) setModel(lines string) {
	f.write("model.sh", "here=$1 x=$2 seed=$3\necho $x >>\"$here/calls\"\n"+lines+"\necho y $((2 * x)) >outputs.txt\n")
}

func (f *fixture) calls() int { return len(strings.Fields(f.read("calls"))) }

func (f *fixture) try(ctx context.Context, n int) (*Results, error) {
	points, seeds := line(n)
	return f.Run(ctx, points, seeds)
}

// run checks the results at n points: y = 2x, except at those that should fail.
func (f *fixture) run(n int, failing ...int) *Results {
	f.t.Helper()
	results, err := f.try(f.t.Context(), n)
	f.must(err)
	want := make([]float64, n)
	for i := range want {
		want[i] = 2 * float64(i)
	}
	for _, i := range failing {
		want[i] = math.NaN()
	}
	if got := mat.Col(nil, 0, results.Values); fmt.Sprint(got) != fmt.Sprint(want) || len(results.Failures) != len(failing) {
		f.t.Fatalf("got %v and the failures %v, want %v", got, results.Failures, want)
	}
	return results
}

func (f *fixture) wantCalls(n int) {
	f.t.Helper()
	if got := f.calls(); got != n {
		f.t.Errorf("the simulator was called %d times, want %d", got, n)
	}
}

func (f *fixture) status() Status {
	f.t.Helper()
	statuses, err := ReadStatus(f.t.Context(), f.Dir)
	f.must(err)
	return append(statuses, Status{})[0]
}

// inodes counts what is below the campaign's folder.
func (f *fixture) inodes() int {
	n := -1
	f.must(filepath.WalkDir(f.Dir, func(_ string, _ fs.DirEntry, err error) error { n++; return err }))
	return n
}

// host makes a process that runs the campaign.
func (f *fixture) host(n int, fileLimit uint64) *exec.Cmd {
	text, err := json.Marshal(hosted{f.Dir, f.Config, f.Setup, n, fileLimit})
	f.must(err)
	return exec.CommandContext(f.t.Context(), f.Setup.Emucal, "host", string(text))
}

// background runs the campaign until the function that it returns is called.
func (f *fixture) background(n int) (interrupt, wait func() error) {
	ctx, cancel := context.WithCancel(f.t.Context())
	ended, campaign := make(chan error, 1), f.Campaign
	go func() {
		defer cancel()
		points, seeds := line(n)
		_, err := campaign.Run(ctx, points, seeds)
		ended <- err
	}()
	return func() error { cancel(); return <-ended }, func() error { return <-ended }
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func wantText(t testing.TB, got any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(got), word) {
			t.Errorf("%q is not in: %v", word, got)
		}
	}
}
