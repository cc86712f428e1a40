// Command estimate compares the NEON kernels with their Go twins, without an Arm CPU.
//
// It builds itself for linux/arm64 and calls each kernel once under QEMU, which
// logs every instruction executed. Then llvm-mca schedules those instructions on
// a model of a core, with no cache miss and no mispredicted branch.
//
// It needs qemu-aarch64 and LLVM 19 or later, and prints a Markdown table.
package main

import (
	"bytes"
	"debug/elf"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const simdPackage = "github.com/emucal/emucal/internal/simd"

var (
	model  = flag.String("cpu", "neoverse-v2", "LLVM's name of the core")
	llvm   = flag.String("llvm", "/usr/lib/llvm-19/bin", "the folder of llvm-mc and llvm-mca")
	traced = flag.Bool("calls", false, "only call the kernels")
)

func main() {
	flag.Parse()
	if *traced {
		runCalls()
	} else if err := compare(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	dir, err := os.MkdirTemp("", "estimate")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program := filepath.Join(dir, "calls")
	if _, err := run(nil, "env", "GOOS=linux", "GOARCH=arm64", "go", "build", "-o", program, simdPackage+"/estimate"); err != nil {
		return err
	}
	plain, err := costs(program, "cpu.asimd=off")
	if err != nil {
		return err
	}
	neon, err := costs(program, "")
	if err != nil {
		return err
	}
	fmt.Println("| kernel | per | instructions, Go | NEON | cycles, Go | NEON | ratio of cycles |\n|---|---|--:|--:|--:|--:|--:|")
	for i, c := range calls() {
		n := float64(c.count)
		fmt.Printf("| %s | %s | %.1f | %.2f | %.2f | %.2f | %.0f |\n", c.kernel, c.unit,
			plain[i].instructions/n, neon[i].instructions/n, plain[i].cycles/n, neon[i].cycles/n, plain[i].cycles/neon[i].cycles)
	}
	return nil
}

type cost struct{ instructions, cycles float64 }

// framePush is left out of the schedule. The model issues stores in order, so this
// one would make each call of math.Exp wait for the result of the one before.
var framePush = regexp.MustCompile(`.*\[sp, #-\d+\]!`)

// costs returns the cost of each call.
func costs(program, godebug string) ([]cost, error) {
	traces, err := trace(program, godebug)
	if err != nil {
		return nil, err
	}
	result := make([]cost, len(traces))
	for i, code := range traces {
		assembly, err := run(fmt.Appendf(nil, "% #x", code), filepath.Join(*llvm, "llvm-mc"), "-triple=aarch64", "--disassemble")
		if err != nil {
			return nil, err
		}
		// The trace holds the code that is called, so a call itself costs only a jump.
		report, err := run(framePush.ReplaceAll(assembly, nil), filepath.Join(*llvm, "llvm-mca"), "-mtriple=aarch64", "-mcpu="+*model,
			"-iterations=1", "-call-latency=1", "-all-views=false", "-summary-view")
		if err != nil {
			return nil, err
		}
		summary := strings.Join(strings.Fields(string(report)), " ")
		result[i].instructions = float64(len(code) / 4)
		if _, err := fmt.Sscanf(summary, "Iterations: 1 Instructions: %d Total Cycles: %g", new(int), &result[i].cycles); err != nil {
			return nil, fmt.Errorf("llvm-mca reported %.200q: %w", summary, err)
		}
	}
	return result, nil
}

// executed matches a line of QEMU's log, with the address and the function.
var executed = regexp.MustCompile(`(?m)^Trace .* \[\w+/(\w+)/\w+/\w+\] (main\.mark|math\..*|` + regexp.QuoteMeta(simdPackage) + `\..*)$`)

// trace returns the machine code that each call executes in packages simd and math.
func trace(program, godebug string) ([][]byte, error) {
	logFile := program + ".log"
	// The two variables are the old and the new name for logging single instructions.
	if _, err := run(nil, "env", "QEMU_SINGLESTEP=1", "QEMU_ONE_INSN_PER_TB=1", "GODEBUG="+godebug,
		"qemu-aarch64", "-d", "exec,nochain", "-D", logFile, program, "-calls"); err != nil {
		return nil, err
	}
	logged, err := os.ReadFile(logFile)
	if err != nil {
		return nil, err
	}
	file, err := elf.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := file.Section(".text")
	code, err := text.Data()
	if err != nil {
		return nil, err
	}
	var traces [][]byte
	for _, match := range executed.FindAllSubmatch(logged, -1) {
		address, err := strconv.ParseUint(string(match[1]), 16, 64)
		switch last := len(traces) - 1; {
		case err != nil:
			return nil, err
		case string(match[2]) == "main.mark":
			traces = append(traces, nil)
		case last >= 0:
			traces[last] = append(traces[last], code[address-text.Addr:][:4]...)
		}
	}
	if len(traces) != len(calls()) {
		return nil, fmt.Errorf("QEMU's log shows %d of %d calls", len(traces), len(calls()))
	}
	return traces, nil
}

func run(input []byte, name string, arguments ...string) ([]byte, error) {
	var messages bytes.Buffer
	command := exec.Command(name, arguments...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &messages
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%.2000s", command, err, messages.String())
	}
	return output, nil
}
