package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/emucal/emucal/pipeline"
)

// usage is what a process cost.
type usage struct{ seconds, megabytes float64 }

// execute runs a program to its end. Exit status 3, a failed check, counts as finished.
func execute(env []string, stdout io.Writer, program string, args ...string) usage {
	cmd := exec.Command(program, args...)
	// These two force an old, slow kernel on NumPy.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "OPENBLAS_CORETYPE=") || strings.HasPrefix(v, "OPENBLAS_L2_SIZE=")
	}), env...)
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 3 {
		log.Panicf("%v: %v\n%s", cmd, err, &stderr)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which counts bytes, not KiB
		peak *= 1024
	}
	return usage{time.Since(began).Seconds(), peak / 1e6}
}

// decode runs a program and decodes the JSON that it prints.
func decode(result any, program string, args ...string) usage {
	var out bytes.Buffer
	cost := execute([]string{"PYTHONDONTWRITEBYTECODE=1"}, &out, program, args...)
	check(json.Unmarshal(out.Bytes(), result))
	return cost
}

// outcome is one `emucal run` from nothing.
type outcome struct {
	usage
	pipeline.Summary
	workflow string
}

// stage returns the summed seconds of the named stages.
func (o outcome) stage(names ...string) (seconds float64) {
	for _, s := range o.Stages {
		if slices.Contains(names, s.Name) {
			seconds += s.Seconds
		}
	}
	return seconds
}

// ess returns the smallest bulk ESS of any parameter.
func (o outcome) ess() float64 {
	least := o.Parameters[0].ESS
	for _, p := range o.Parameters {
		least = min(least, p.ESS)
	}
	return least
}

// job is a workflow on a data folder.
type job struct {
	folder            string
	emulator, sampler string // the insides of those sections
	covariance        bool   // use the folder's covariance.csv, if any, in place of the total errors
	until             string // the last stage to run; all by default
	env               []string
}

func textbook() string { return fmt.Sprint("preset: textbook, components: ", *componentsFlag) }

// write returns a new folder with the job's workflow.
func (b *bench) write(j job) string {
	// entries returns YAML entries for those files, given after their keys, that exist.
	entries := func(pairs ...string) (text string) {
		for pair := range slices.Chunk(pairs, 2) {
			path := filepath.Join(j.folder, pair[1])
			if _, err := os.Stat(path); err == nil {
				text += fmt.Sprintf("%s: %q, ", pair[0], path)
			}
		}
		return text
	}
	runs := func(prefix string) string {
		return entries("design", prefix+"design.csv", "outputs", prefix+"outputs.csv", "errors", prefix+"output_errors.csv")
	}
	data := entries("file", "data.csv")
	if whole := entries("covariance", "covariance.csv"); j.covariance && whole != "" {
		data += whole
	} else { // the peers take every error as uncorrelated
		header, _, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(j.folder, "data.csv")))), "\n")
		data += "systematics: {"
		for column := range strings.SplitSeq(strings.TrimSpace(header), ",") {
			if source, ok := strings.CutPrefix(column, "sys_"); ok {
				data += source + ": none, "
			}
		}
		data += "}"
	}
	text := fmt.Sprintf("parameters: %q\nruns: {%s}\ndata: {%s}\nemulator: {%s}\nsampler: {%s}\n",
		filepath.Join(j.folder, "ranges.csv"), runs(""), data, j.emulator, j.sampler)
	if validation := runs("validation_"); validation != "" {
		text += fmt.Sprintf("validation: {%s}\n", validation)
	}
	folder := must(os.MkdirTemp(b.scratch, "run"))
	writeFile(folder, "emucal.yaml", text)
	return folder
}

// writeFile returns the path of the file.
func writeFile(folder, name, text string) string {
	path := filepath.Join(folder, name)
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (b *bench) run(j job) outcome {
	o := outcome{workflow: b.write(j)}
	o.usage = execute(j.env, nil, b.emucal, "run", o.workflow, "--until", cmp.Or(j.until, "report"))
	decode(&o.Summary, b.emucal, "summary", o.workflow, "--json")
	return o
}

// median runs a job three times, and returns the run that took the middle time.
func (b *bench) median(j job) outcome {
	three := []outcome{b.run(j), b.run(j), b.run(j)}
	slices.SortFunc(three, func(x, y outcome) int { return int(1e6 * (x.seconds - y.seconds)) })
	return three[1]
}
