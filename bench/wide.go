package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/table"
)

func (b *bench) stageHeader() {
	b.row("\tcomponents\treduce and train\tcalibrate\treport\twhole\tpeak memory\tverdict")
}

func (b *bench) stageRow(name string, o outcome) {
	b.row("%s\t%d\t%.2f s\t%.2f s\t%.2f s\t%.2f s\t%.0f MB\t%s", name, o.Emulator.Components,
		o.stage("reduce", "train"), o.stage("calibrate"), o.stage("report"), o.seconds, o.megabytes, o.Verdict)
}

// wide times both models on every folder and on a tiny problem. On the first
// folder it adds every kernel, the slower instruction sets and the quick commands.
func (b *bench) wide() {
	b.stageHeader()
	for _, folder := range append(b.folders, b.generate(20, 1, 1)) {
		b.stageRow(filepath.Base(folder)+", textbook", b.run(job{folder: folder, emulator: textbook(), covariance: true}))
		b.stageRow(filepath.Base(folder)+", defaults", b.run(job{folder: folder, covariance: true}))
	}
	first := b.folders[0]
	for _, kernel := range gp.Kernels[1:] {
		b.stageRow("textbook, "+kernel.Name(), b.run(job{folder: first, emulator: textbook() + ", kernel: " + kernel.Name(), covariance: true}))
	}
	var last outcome
	for _, level := range [][2]string{{"plain Go", "cpu.avx2=off"}, {"AVX2", "cpu.avx512f=off"}} {
		last = b.run(job{folder: first, emulator: textbook(), covariance: true, env: []string{"GODEBUG=" + level[1]}})
		b.stageRow("textbook, "+level[0], last)
	}

	command := func(name string, args ...string) {
		cost := execute(nil, nil, b.emucal, args...)
		b.row("%s\t\t\t\t\t%.3f s\t%.0f MB\t", name, cost.seconds, cost.megabytes)
	}
	command("run, all cached", "run", last.workflow)
	command("summary", "summary", last.workflow)
	command("export", "export", last.workflow, "--format", "csv")
	command("predict 1 point", "predict", last.workflow, b.points(first, 1))
	command("predict 100,000 points", "predict", last.workflow, b.points(first, 100_000))
	command("sensitivity", "sensitivity", last.workflow, "--json")
	command("closure, 10 + 10 trials", "closure", last.workflow, "--trials", "10")
	command("propose 50 points", "propose", last.workflow, "-n", "50")
}

// points writes a table of random points within a folder's ranges.
func (b *bench) points(folder string, n int) string {
	ranges, src := must(table.ReadRanges(filepath.Join(folder, "ranges.csv"))), rng.New(1, "points")
	var text []byte
	for i := range n + 1 {
		cells := make([]string, len(ranges))
		for j, r := range ranges {
			if cells[j] = r.Name; i > 0 {
				cells[j] = fmt.Sprintf("%.6g", r.Low+(r.High-r.Low)*src.Float64())
			}
		}
		text = fmt.Appendln(text, strings.Join(cells, ","))
	}
	return writeFile(b.scratch, "points.csv", string(text))
}

// scale times generated problems that each grow far beyond the usual size in one way.
func (b *bench) scale() {
	b.stageHeader()
	for _, size := range [][3]int{{500, 17, 110}, {5000, 17, 110}, {500, 17, 10_000}, {500, 50, 110}} {
		folder := b.generate(size[0], size[1], size[2])
		b.stageRow(filepath.Base(folder)+", textbook", b.run(job{folder: folder, emulator: textbook()}))
		b.stageRow(filepath.Base(folder)+", defaults", b.run(job{folder: folder}))
	}
}
