package listing

import (
	"path"
	"testing"
)

func TestWhatATextReadsAndWrites(t *testing.T) {
	for _, c := range []struct {
		kind          kind
		text, file    string
		reads, writes bool
	}{
		{script, `echo $x >>"$here/calls"`, "calls", false, true},
		{script, `n=$(cat count.dat); echo $n > count.dat`, "count.dat", true, true},
		{script, "log=$dir/seen.dat\necho 1 >>$log", "seen.dat", true, true},
		{script, `gcc -o model model.c`, "model", false, true},
		{script, `cat "$1"/tables/*.txt`, "tables/a.txt", true, false},
		{script, `cat "$1"/tables/*.txt`, "a.txt", false, false},
		{script, `true # see notes.txt`, "notes.txt", false, false},
		{python, `open("out.dat", "w").write(load("in.dat"))`, "in.dat", true, false},
		{python, `open(f"{here}/run_{i}.dat", mode='a')`, "run_7.dat", false, true},
		{python, "cut = load('cut.dat')\nif x > cut: pass", "cut.dat", true, false},
		{python, "p = 'in.dat'\nload(p)\np = 'out.dat'\nopen(p, 'w')", "in.dat", true, false},
		{python, "card = \"\"\"\ntable eos.txt\n\"\"\"\nload('b.txt')", "eos.txt", true, false},
		{python, "from pkg import (\n  eos,\n)", "pkg/eos.py", true, false},
		{python, "fit = 1", "fit.py", false, false},
		{code, `if (x > limit) print x > "seen.dat"`, "seen.dat", false, true},
		{other, `<table>eos.txt</table>`, "eos.txt", true, false},
	} {
		read, wrote := newNames(), newNames()
		read.read([]byte(c.text), c.kind, wrote)
		folder, name := path.Split(c.file)
		m := read.matcher()
		if reads, writes := m.inFull(folder, name) || m.byStem(folder, name, kindOf(name)), wrote.matcher().inFull(folder, name); reads != c.reads || writes != c.writes {
			t.Errorf("%s reads %s: %v, and writes it: %v", c.text, c.file, reads, writes)
		}
	}
}

// No text breaks the reader, or hides what the next one names.
func FuzzRead(f *testing.F) {
	f.Add(`cat "$a"/*.txt >> '%d' -o "" {x}/ open(p, "w")`)
	f.Fuzz(func(t *testing.T, text string) {
		for k := range debris {
			n := newNames()
			n.read([]byte(text), k, newNames())
			n.read([]byte("load('eos.txt')"), k, newNames())
			if !n.matcher().inFull("", "eos.txt") {
				t.Errorf("kind %d lost a name after %q", k, text)
			}
		}
	})
}
