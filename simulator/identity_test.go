package simulator

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func identify(t *testing.T, config Config, setup Setup) Identity {
	t.Helper()
	id, err := Identify(config, setup)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestIdentityFollowsContents(t *testing.T) {
	files := map[string]string{
		"prog": "#!/bin/sh\n", "my script": "1", "flag.cfg": "2", "inline.py": "3", "card": "4", "tables/t": "5", "lib/m.py": "6",
		"run.log": "", "lib/__pycache__/m.pyc": "", "other": "",
	}
	harmless := map[string]bool{"run.log": true, "lib/__pycache__/m.pyc": true, "other": true}
	config := Config{
		Command:   []string{"./prog", "{workflow}/my script", "--in={workflow}/flag.cfg", "python {workflow}/inline.py {a} >>{workflow}/other", "{workflow}/run.log"},
		Templates: map[string]string{"in": "card"}, Copy: []string{"tables"}, Depends: []string{"lib"},
	}
	first := identify(t, config, workflowDir(t, files))
	for name := range files {
		edited := maps.Clone(files)
		edited[name] += " "
		if same := identify(t, config, workflowDir(t, edited)).Name == first.Name; same != harmless[name] {
			t.Errorf("after editing %s in another folder, the identity is the same: %v", name, same)
		}
	}

	files["renamed"] = files["my script"]
	setup := workflowDir(t, files)
	config.Command[1], config.Timeout, config.Retries, config.Replicates = filepath.Join(setup.Dir, "renamed"), "1h", 2, 3
	if identify(t, config, setup).Name != first.Name {
		t.Error("a file's name, or how runs are managed, changed the identity")
	}
	config.Command = append(config.Command, "--fast")
	if identify(t, config, setup).Name == first.Name {
		t.Error("an argument did not change the identity")
	}
	config.Version = "v2"
	if got := identify(t, config, setup).Name; got != "v2" {
		t.Errorf("a pinned identity is %q", got)
	}
}

func TestIdentityFindsQuotedFilesInAShellLine(t *testing.T) {
	for line, name := range map[string]string{
		`sh "{workflow}/my model" {a}`: "my model",
		`sh '{workflow}'/model {a}`:    "model",
		`ssh n '/bin/x {workflow}/in'`: "in",
	} {
		of := func(text string) string {
			return identify(t, Config{Command: shell(line)}, workflowDir(t, map[string]string{name: text})).Name
		}
		if first := of("1"); first == of("2") || first != of("1") {
			t.Errorf("the identity of %s does not follow %s alone", line, name)
		}
	}
}

func TestVerifyTellsAnEditFromATouch(t *testing.T) {
	setup := workflowDir(t, map[string]string{"model.py": "1"})
	id, path := identify(t, Config{Plugin: []string{"python3", "model.py"}}, setup), filepath.Join(setup.Dir, "model.py")
	if err := os.Chtimes(path, time.Time{}, time.Unix(1, 0)); err != nil || id.Verify() != nil {
		t.Errorf("after a touch: %v, %v", err, id.Verify())
	}
	if writeFile(t, path, "22"); id.Verify() == nil {
		t.Error("an edit went unnoticed")
	}
}

func TestSeedsSuitOldProgramsAndDifferBetweenReplicates(t *testing.T) {
	for _, point := range []uint64{0, MaxSeed - 1, MaxSeed, 1<<64 - 1} {
		seen := map[uint64]bool{}
		for replicate := range maxRepeats {
			seed := Seed(point, replicate)
			if seed < 1 || seed >= 900_000_000 || seen[seed] {
				t.Fatalf("replicate %d of %d has the seed %d", replicate, point, seed)
			}
			seen[seed] = true
		}
	}
}
