// Command bench times emucal beside its Python peers, on the same cores in one run.
//
//	go run ./bench [flags] [suite ...]
//
// The suites are peers and kernels, which run by default, and wide, scale,
// features, cores, samplers and python. docs/performance.md describes them and holds their figures.
//
//	go run ./bench trust [flags]
//
// measures instead whether results that pass are right; see package trust.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/emucal/emucal/bench/trust"
	"github.com/emucal/emucal/internal/simd"
)

var (
	dataFlag       = flag.String("data", "", "comma-separated data folders (default: a generated set of 17 parameters, 500 runs and 110 observables)")
	pythonFlag     = flag.String("python", "python3", "the Python that has the peers' packages")
	peersFlag      = flag.String("peers", "batched", "comma-separated peers to run: batched, expert or classic")
	componentsFlag = flag.Int("components", 10, "the textbook model's number of components")
)

var suites = map[string]func(*bench){
	"peers": (*bench).peers, "kernels": (*bench).kernels, "wide": (*bench).wide, "scale": (*bench).scale, "samplers": (*bench).samplers,
	"python": (*bench).python, "features": (*bench).features, "cores": (*bench).cores,
}

// bench holds what the suites share.
type bench struct {
	scratch, source, emucal string
	folders                 []string
	table                   *tabwriter.Writer
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.Arg(0) == "trust" {
		if err := measureTrust(flag.Args()[1:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"peers", "kernels"}
	}
	b := &bench{scratch: must(os.MkdirTemp("", "emucal-bench")), table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	defer func() { check(os.RemoveAll(b.scratch)) }()
	b.source = strings.TrimSpace(string(must(exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/emucal/emucal/bench").Output())))
	b.emucal = filepath.Join(b.scratch, "emucal")
	execute([]string{"CGO_ENABLED=0"}, nil, "go", "build", "-o", b.emucal, "github.com/emucal/emucal/cmd/emucal")
	for folder := range strings.FieldsFuncSeq(*dataFlag, func(r rune) bool { return r == ',' }) {
		b.folders = append(b.folders, must(filepath.Abs(folder)))
	}
	if b.folders == nil {
		b.folders = []string{b.generate(500, 17, 110)}
	}
	fmt.Printf("%d cores, %s kernels\n", runtime.GOMAXPROCS(0), simd.Level())
	for _, name := range names {
		suite, ok := suites[name]
		if !ok {
			log.Panicf("no suite %q; see go doc ./bench", name)
		}
		fmt.Printf("\n== %s\n", name)
		suite(b)
		check(b.table.Flush())
	}
}

func measureTrust(args []string) error {
	flags := flag.NewFlagSet("trust", flag.ExitOnError)
	options := trust.Flags(flags)
	if check(flags.Parse(args)); flags.NArg() > 0 {
		return fmt.Errorf("trust takes only flags, not %q", flags.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return trust.Run(ctx, options, os.Stdout)
}

// row adds a line of tab-separated cells to the suite's table.
func (b *bench) row(format string, args ...any) { must(fmt.Fprintf(b.table, format+"\n", args...)) }

// check panics rather than exits, so that the scratch folder is removed.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
