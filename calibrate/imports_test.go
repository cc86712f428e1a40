package calibrate

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestNumericsLinkNoFileFormat(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`.*(arrow|yaml).*`).FindAll(deps, -1); found != nil {
		t.Errorf("the numerical packages link %s", found)
	}
}
