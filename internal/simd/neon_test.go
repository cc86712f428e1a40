package simd

import (
	"encoding/hex"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/testenv"
)

// These tests read the arm64 assembly as text, so they run on any machine.

func neonAssembly(t *testing.T) string {
	text, err := os.ReadFile("kernels_arm64.s")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestNEONEncodingsMatchLLVM(t *testing.T) {
	assembler, text := testenv.Program(t, "llvm-mc"), neonAssembly(t)
	words := regexp.MustCompile(`WORD \$0x(\w{8}) // (.+)`).FindAllStringSubmatch(text, -1)
	if len(words) == 0 || len(words) != strings.Count(text, "WORD") {
		t.Fatalf("%d of %d words have a mnemonic", len(words), strings.Count(text, "WORD"))
	}
	var source strings.Builder
	for _, word := range words {
		source.WriteString(word[2] + "\n")
	}
	command := exec.CommandContext(t.Context(), assembler, "-triple=aarch64", "-show-encoding")
	command.Stdin = strings.NewReader(source.String())
	output, err := command.CombinedOutput()
	encodings := regexp.MustCompile(`encoding: \[(.+)\]`).FindAllStringSubmatch(string(output), -1)
	if err != nil || len(encodings) != len(words) {
		t.Fatalf("%d encodings for %d words: %v\n%.2000s", len(encodings), len(words), err, output)
	}
	digits := strings.NewReplacer("0x", "", ",", "")
	for i, word := range words {
		bytes, err := hex.DecodeString(digits.Replace(encodings[i][1]))
		slices.Reverse(bytes)
		if want := hex.EncodeToString(bytes); err != nil || word[1] != want {
			t.Fatalf("%s is encoded as %s, want %s (%v)", word[2], word[1], want, err)
		}
	}
}

// Linux would forgive the use of R18, but macOS may overwrite it at any time.
// The others belong to the linker and to Go.
func TestNEONLeavesReservedRegistersAlone(t *testing.T) {
	reserved := regexp.MustCompile(`.*\b(R1[678]|R18_PLATFORM|R2[6-9]|R30|RSP|LR|g|[xw]\d+)\b.*`)
	if line := reserved.FindString(neonAssembly(t)); line != "" {
		t.Error(line)
	}
}
