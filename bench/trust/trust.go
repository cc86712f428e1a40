// Package trust measures whether the verdict pass means a right posterior.
//
//	go run ./bench trust [flags]
//
// Each problem is a simulator with a design and an experiment. A trial draws a
// truth from the prior, writes a workflow and its tables, and runs the pipeline
// with its defaults. Trials have their own designs, noise and seeds.
//
// The development half may be used to tune emucal. Problems of any other half
// must not be. To add a problem, append it to the list of its half.
//
// To study one trial, with its report:
//
//	go run ./bench trust -problems ignition -seed 7 -truths 1 -keep FOLDER
package trust

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/emucal/emucal/internal/parallel"
)

// Options choose the trials, and what is shown of them.
type Options struct {
	problems, half, keep string
	truths, exact        int
	predict              int
	seed                 uint64
	list                 bool
}

// Flags declares the options in a set of flags.
func Flags(set *flag.FlagSet) *Options {
	o := &Options{}
	set.StringVar(&o.problems, "problems", "", "comma-separated problems (default all)")
	set.StringVar(&o.half, "half", "", "the half to run (default all)")
	set.IntVar(&o.truths, "truths", 50, "the number of trials of each problem")
	set.Uint64Var(&o.seed, "seed", 1, "the seed of the first trial; the others count on from it")
	set.IntVar(&o.exact, "exact", 5, "the number of each problem's trials whose widths are compared with the exact posterior's")
	set.IntVar(&o.predict, "predict", 10, "the number of each problem's trials that also predict unmeasured outputs")
	set.StringVar(&o.keep, "keep", "", "keep each trial, with its report, in `FOLDER`/PROBLEM-SEED")
	set.BoolVar(&o.list, "list", false, "list the trials with a truth over 4 sd off or a false finding")
	return o
}

// Run prints a Markdown table of scores. A missed target is an error.
func Run(ctx context.Context, o *Options, out io.Writer) error {
	chosen, err := o.choose()
	if err != nil {
		return err
	}
	t := &table{out: out}
	t.scoreHeader()
	var all batch
	for _, h := range chosen {
		var ofHalf batch
		for _, p := range h.problems {
			b, err := o.run(ctx, &p)
			if err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			t.scoreRow(p.name, fmt.Sprintf("%d, %d", len(p.parameters), p.runs), newScore(b.outcomes), b.seconds, false)
			ofHalf.add(b)
		}
		t.scoreRow("**"+h.name+"**", "", newScore(ofHalf.outcomes), ofHalf.seconds, len(chosen) == 1)
		all.add(ofHalf)
	}
	if len(chosen) > 1 {
		t.scoreRow("**all**", "", newScore(all.outcomes), all.seconds, true)
	}
	if o.list {
		fmt.Fprintln(out)
		t.badTrials(all.outcomes)
	}
	if t.missed > 0 {
		return fmt.Errorf("targets missed: %d", t.missed)
	}
	return nil
}

// choose returns the halves that were asked for, cut down to the problems that were.
func (o *Options) choose() (chosen []half, err error) {
	if o.truths < 1 || o.seed < 1 {
		return nil, errors.New("-truths and -seed must be at least 1")
	}
	wanted := strings.FieldsFunc(o.problems, func(r rune) bool { return r == ',' })
	var known []string
	for _, h := range halves {
		if o.half != "" && o.half != h.name {
			continue
		}
		var problems []problem
		for _, p := range h.problems {
			if known = append(known, p.name); len(wanted) == 0 || slices.Contains(wanted, p.name) {
				problems = append(problems, p)
			}
		}
		if problems != nil {
			chosen = append(chosen, half{h.name, problems})
		}
	}
	if known == nil {
		return nil, fmt.Errorf("there is no half %q", o.half)
	}
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no problem %q among %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

// A batch is some outcomes and the processor time that they took, without their exact posteriors.
type batch struct {
	outcomes []outcome
	seconds  float64
}

func (b *batch) add(other batch) {
	b.outcomes, b.seconds = append(b.outcomes, other.outcomes...), b.seconds+other.seconds
}

// run makes a problem's trials, in parallel.
func (o *Options) run(ctx context.Context, p *problem) (b batch, err error) {
	root, until := o.keep, "report"
	if root == "" {
		if root, err = os.MkdirTemp("", "emucal-trust"); err != nil {
			return b, err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
		until = "calibrate"
	}
	b.outcomes = make([]outcome, o.truths)
	start := processorSeconds()
	err = parallel.Try(ctx, o.truths, func(i int) (err error) {
		t := newTrial(p, o.seed+uint64(i))
		t.predicts = i < o.predict && p.realisation == nil
		b.outcomes[i], err = t.run(ctx, filepath.Join(root, fmt.Sprintf("%s-%d", p.name, t.seed)), until)
		return err
	})
	if b.seconds = processorSeconds() - start; err != nil {
		return b, err
	}
	return b, parallel.Try(ctx, min(o.exact, o.truths), func(i int) error { return b.outcomes[i].compareWidths(ctx) })
}

// processorSeconds returns the time that this process has spent on all cores.
func processorSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
