package main

import (
	"strings"
	"testing"
)

func TestEveryCommandHasExamplesOfItself(t *testing.T) {
	for _, cmd := range rootCommand().Commands() {
		if !cmd.Hidden && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %q has no example", cmd.CommandPath())
		}
	}
}
