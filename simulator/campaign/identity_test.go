package campaign

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/journal"
	"github.com/emucal/emucal/simulator/internal/listing"
)

// withModule is a fixture whose script gets its slope from a file that no setting names.
func withModule(t *testing.T, lines string) *fixture {
	t.Helper()
	f := newFixture(t, lines+"\n"+`. "$here/physics.sh"; echo y $((slope * x)) >outputs.txt; exit`)
	f.write("physics.sh", "slope=2")
	return f
}

func (f *fixture) identity() (string, string) {
	f.t.Helper()
	id, err := f.Identity()
	f.must(err)
	return id.Name, strings.Join(id.Changed, " ")
}

func (f *fixture) remember() error {
	id, _ := f.Identity()
	return f.Remember(id)
}

// An edit after the last run, while the caller still works, must stay an edit that can be accepted.
func TestRememberTakesNoLaterEditForTheRunsOwn(t *testing.T) {
	dir := t.TempDir()
	script := filepath.Join(dir, "model.sh")
	c := Campaign{Dir: filepath.Join(dir, "runs"), Config: simulator.Config{Command: []string{"sh", "{workflow}/model.sh"}}, Setup: simulator.Setup{Dir: dir, Parameters: []string{"a"}}}
	errWrite := os.WriteFile(script, []byte("echo y 1 > outputs.txt\n"), 0o666)
	before, errBefore := c.Identity()
	_, errRun := c.Run(t.Context(), mat.NewDense(1, 1, nil), []uint64{1})
	err := errors.Join(errWrite, errBefore, errRun, os.WriteFile(script, []byte("echo y 22 > outputs.txt\n"), 0o666), c.Remember(before))
	c.KeepRuns = true
	if kept, errKept := c.Identity(); errors.Join(err, errKept) != nil || kept.Name != before.Name {
		t.Errorf("the runs of %s are kept as %s (%v, %v)", before.Name, kept.Name, err, errKept)
	}
}

func (f *fixture) wantRefusal(n int, words ...string) {
	f.t.Helper()
	_, err := f.try(f.t.Context(), n)
	if wantText(f.t, err, words...); !fault.IsInput(err) {
		f.t.Errorf("%v is no refusal", err)
	}
}

func TestWhichEditsChangeTheSimulator(t *testing.T) {
	const workflow = "parameters: []\nsimulator: {command: [./other.sh]}\ndata: {file: other.dat}\n"
	used := map[string]string{
		"model.py":        "\"\"\"Fits data.csv; see notes.txt.\"\"\"\nimport physics\nfrom pkg import eos # not export.csv\nfigures = plot.run(a*b)\nname = f'signal_{t}' + 'submit'",
		"physics.py":      `load(f"{here}/grid_{i}.txt", "data/bins.csv", join(here, "spectra"), stem + ".tsv", "pion", "bin" + str(i))`,
		"pkg/__init__.py": `open("my tune.json")`, "pkg/eos.py": `glob("cuts/*.txt")`, "my tune.json": "{}",
		"grid_1.txt": "1", "data/bins.csv": "1", "spectra/a.csv": "1", "pion.tsv": "1", "cuts/a.txt": "1",
		"card.in": "{x} {workflow}/norm.txt\ninclude .private/more.cfg", "norm.txt": "1", ".private/more.cfg": "deep.csv", "deep.csv": "1",
		"tables/k.csv": "1", "computed.dat": "1", "solver": "\x7fELF\x00%s/coefficients.txt\x00\x01oldwidths.txt(a)", "widths.txt": "1", "bin3.tsv": "1", "coefficients.txt": "1", "run.sh": "cd sub && ../solver",
		"sub/input.txt": "1",
	}
	beside := map[string]string{
		"emucal.yaml": workflow, "b.yaml": workflow, "other.sh": "1", "other.dat": "1", "data.csv": "1", "data/measured.dat": "1",
		"notes.txt": "1", "export.csv": "1", "signal_plot.png": "1", "signal_fit.csv": "1", "figures/a.csv": "1", "data/notes.txt": "1", "kaon.tsv": "1",
		"README": "1", "tables/README.md": "1", "tables/run.log": "1", "plot.py": "import matplotlib", "slurm-7.out": "1", "run.out": "1", "submit.sh": "emucal run emucal.yaml", "physics.py~": "1",
		"pkg/__pycache__/eos.pyc": "1", ".cache/x.dat": "1", "old/workflow-used.yaml": "1", "old/x.dat": "1", "outputs.txt": "1",
	}
	f := newFixture(t, "")
	f.Setup.Ignore = []string{"emucal.yaml", "data.csv", "data/measured.dat"}
	f.Config = simulator.Config{
		Command:   []string{"sh", "-c", "python3 {workflow}/model.py --dir={workflow}/tables; cd {workflow}; ./run.sh"},
		Templates: map[string]string{"card": "card.in"},
	}
	all := maps.Clone(used)
	maps.Copy(all, beside)
	for path, text := range all {
		f.write(path, text)
	}
	f.must(f.remember())
	first, _ := f.identity()
	check := func(path string, counts bool) {
		t.Helper()
		if name, changed := f.identity(); (name != first) != counts || (changed == path) != counts {
			t.Errorf("%s should count: %v, but the name is %s, was %s, and the changes are %q", path, counts, name, first, changed)
		}
	}
	for path, text := range all {
		f.write(path, text+"\n")
		check(path, used[path] != "")
		f.write(path, text)
	}
	for path, counts := range map[string]bool{"tables/new.csv": true, "grid_2.txt": true, "cuts/b.txt": true, "new.txt": false, "new.dat": false, "new.py": false, "cuts/b.csv": false} {
		f.write(path, "1")
		check(path, counts)
		f.must(os.Remove(filepath.Join(f.Setup.Dir, path)))
	}
	f.must(os.Remove(filepath.Join(f.Setup.Dir, "norm.txt")))
	check("norm.txt", true)
}

func TestWhatCannotMatterChangesNothing(t *testing.T) {
	f := withModule(t, "")
	f.write("a.dat", "1")
	f.write("b.dat", "2")
	f.Config.Copy, f.Config.Depends = []string{"a.dat", "b.dat"}, []string{"a.dat", "physics.sh"}
	f.run(3)
	slices.Reverse(f.Config.Copy)
	slices.Reverse(f.Config.Depends)
	f.run(3)
	slices.Reverse(f.Config.Copy)
	slices.Reverse(f.Config.Depends)

	copied := filepath.Join(t.TempDir(), "copy")
	f.must(os.CopyFS(copied, os.DirFS(f.Setup.Dir)))
	f.Setup.Dir, f.Dir = copied, filepath.Join(copied, "runs")
	f.run(3)
	f.must(os.Rename(filepath.Join(copied, "model.sh"), filepath.Join(copied, "renamed.sh")))
	f.Config.Command[1] = "{workflow}/renamed.sh"
	f.run(3)
	f.Name = "renamed"
	f.run(3)
	f.wantCalls(3)
}

func TestCostlyRunsAreNeitherReusedNorRedoneInSilence(t *testing.T) {
	for _, version := range []string{"", "v1"} {
		f := withModule(t, "")
		f.Config.Version = version
		f.run(3)
		f.makeCostly()
		f.write("physics.sh", "slope=2 # a comment")
		f.wantRefusal(3, "physics.sh", "3 finished runs (3h0m0s", "--keep-runs", "--rerun")
		points, seeds := line(3)
		_, err := f.Try(t.Context(), points, seeds)
		f.must(err)
		f.KeepRuns = true
		f.run(3)
		f.KeepRuns = false
		f.run(3)
		f.wantCalls(3 + 1)

		f.write("physics.sh", "slope=3")
		f.wantRefusal(3, "physics.sh")
		f.Rerun = true
		if results, err := f.try(t.Context(), 3); err != nil || results.Values.At(1, 0) != 3 {
			t.Errorf("got %v, %v", results, err)
		}
		f.Rerun = false
		f.write("physics.sh", "slope=2")
		f.run(3)
		f.wantCalls(4 + 3)
	}
}

func TestVersions(t *testing.T) {
	f := newFixture(t, "")
	for i, version := range []string{"", "v1", "v2", "v1", "", "v2"} {
		f.Config.Version = version
		f.run(3)
		f.makeCostly()
		f.wantCalls([]int{3, 3, 6, 6, 6, 6}[i])
	}
}

// After any history, the results are those of the present files, and each state of
// them has been run once.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := withModule(t, `offset=$(cat "$here"/tables/*.txt)`)
		made, slope, table := map[[2]int]int{}, 2, 0
		for step := range 12 {
			switch random.IntN(3) {
			case 0:
				slope = 2 + random.IntN(3)
			case 1:
				table = random.IntN(2)
			default:
				f.write([]string{"notes.txt", "fit.csv", fmt.Sprint("export", step, ".h5")}[random.IntN(3)], fmt.Sprint(step))
			}
			f.write("physics.sh", fmt.Sprintf("slope=$((%d + offset))", slope))
			f.write("tables/t.txt", fmt.Sprint(10*table))
			n, before := 2+random.IntN(3), f.calls()
			name, _ := f.identity()
			results, err := f.try(t.Context(), n)
			f.must(err)
			after, changed := f.identity()
			state := [2]int{slope, table}
			if results.Values.At(n-1, 0) != float64((slope+10*table)*(n-1)) || f.calls()-before != max(0, n-made[state]) || after != name || changed != "" {
				t.Fatalf("seed %d, step %d: %d calls gave %v as %s, then %s with changes in %q", seed, step, f.calls()-before, results.Values, name, after, changed)
			}
			made[state] = max(made[state], n)
		}
	}
}

func TestDependingOnTheWholeFolder(t *testing.T) {
	f := newFixture(t, "")
	f.Config.Depends, f.Setup.Ignore = []string{"."}, []string{"data.csv"}
	f.write("table.csv", "1")
	name, _ := f.identity()
	for i := range 3 {
		f.write("data.csv", fmt.Sprint(i))
		f.write("plot.png", fmt.Sprint(i))
		f.run(3)
	}
	f.wantCalls(3)
	if after, _ := f.identity(); after != name {
		t.Errorf("the name went from %s to %s", name, after)
	}
	f.write("table.csv", "2")
	f.run(3)
	f.wantCalls(6)
	wantText(t, f.logs.All(), "table.csv", "3 finished runs")
}

func TestHugeTablesAreNotRead(t *testing.T) {
	f := newFixture(t, "")
	f.write("tables/huge.dat", "")
	path := filepath.Join(f.Setup.Dir, "tables/huge.dat")
	f.must(os.Truncate(path, 1<<40))
	f.Config.Depends = []string{"tables"}
	f.run(2)
	f.run(2)
	f.wantCalls(2)
	f.must(os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
	if _, changed := f.identity(); changed != "tables/huge.dat" {
		t.Errorf("the changes are %q", changed)
	}
}

func TestResultsCopiedAwayAreNoEdit(t *testing.T) {
	f := withModule(t, "")
	f.run(2)
	want, _ := f.identity()
	f.Setup.Dir = t.TempDir()
	if id, err := f.Identity(); id.Name != want || !errors.Is(err, ErrAbsent) {
		t.Errorf("got %s, %v", id.Name, err)
	}
}

// asFormat1 rewrites the folder as the first release left it.
func (f *fixture) asFormat1() {
	path := filepath.Join(f.Dir, journalName)
	old, err := readLedger(path)
	f.must(errors.Join(err, os.Remove(path), os.Remove(filepath.Join(f.Dir, historyName))))
	l, _ := readLedger(path)
	for _, r := range old.records {
		r.layout.Listed, r.Seconds, r.Ended = false, 3600, time.Now().UnixNano()
		f.must(l.add(r))
		f.must(os.Chtimes(path, time.Time{}, time.Unix(0, r.Ended)))
	}
	p, err := journal.Load[plan](file(f.Dir, "", ".plan"))
	f.must(errors.Join(err, l.close()))
	p.Listed, p.Stored, p.Seconds, p.Version = false, 0, 0, f.Config.Version
	f.must(journal.Save(file(f.Dir, "", ".plan"), p))
	time.Sleep(listing.Tick)
}

func TestRunsOfFormat1(t *testing.T) {
	for _, version := range []string{"", "pinned"} {
		f := withModule(t, "")
		f.run(3)
		want, _ := f.identity()
		f.Config.Version = version
		f.asFormat1()
		if version != "" {
			f.write("model.sh", f.read("model.sh")+"# format 1 let this pass")
		}
		if name, _ := f.identity(); name != want {
			t.Errorf("the name is %s, want %s", name, want)
		}
		f.must(f.remember())
		f.write("physics.sh", "slope=3")
		f.wantRefusal(3, "physics.sh")
		f.write("physics.sh", "slope=2")
		f.run(4)
		f.wantCalls(4)
	}
	f := withModule(t, "")
	f.run(3)
	f.asFormat1()
	f.write("physics.sh", "slope=3") // before any listing was made
	f.wantRefusal(3, "physics.sh")
}

func TestParameterOrder(t *testing.T) {
	f := newFixture(t, "")
	order := func(names ...string) string {
		got, err := ParameterOrder(f.Dir, names)
		f.must(err)
		return strings.Join(got, "")
	}
	store := func(id identity, names ...string) {
		l, err := readLedger(filepath.Join(f.Dir, journalName))
		f.must(errors.Join(err, os.MkdirAll(f.Dir, 0o777)))
		f.must(errors.Join(l.add(&record{run: run{Key: fmt.Sprint(names)}, layout: newLayout(id, names, nil)}), l.close()))
	}
	store(identity{Listed: 1}, "c", "b", "a")
	fresh := order("c", "b", "a")
	store(identity{}, "b", "c", "a")
	store(identity{Listed: 1}, "a", "c", "b")
	if got := fmt.Sprint(fresh, " ", order("a", "c", "b"), " ", order("c", "a")); got != "abc bca ac" {
		t.Errorf("got %s", got)
	}
}

func TestALostJournalIsDamage(t *testing.T) {
	for _, format1 := range []bool{false, true} {
		for _, kept := range []int{0, 12} { // lines, of which each entry has four
			f := newFixture(t, "")
			f.run(5)
			f.makeCostly()
			f.run(5)
			if name, _ := f.identity(); format1 {
				f.asFormat1()
				f.Finished = []Finished{{Simulator: name, Runs: 5, Seconds: 18000}}
			}
			damage := func() string { return fmt.Sprint(maps.Collect(Verify(f.Dir, f.Finished...))[journalName]) }
			wantText(t, damage(), "<nil>")
			f.write("runs/"+journalName, strings.Join(strings.SplitAfter(f.read("runs/"+journalName), "\n")[:kept], ""))
			if kept == 0 {
				f.must(os.Remove(filepath.Join(f.Dir, journalName)))
			}
			lacks := fmt.Sprintf("lacks %d runs", 5-kept/6)
			statuses, err := ReadStatus(t.Context(), f.Dir, f.Finished...)
			f.must(err)
			wantText(t, damage(), lacks)
			wantText(t, statuses[0].Note, lacks)
			f.RetryFailed = true
			f.wantRefusal(6, lacks, "--rerun")
			f.Rerun = true
			f.run(5)
			wantText(t, damage(), "<nil>")
		}
	}
}

func TestALostHistoryHidesNoEdit(t *testing.T) {
	f := withModule(t, "")
	f.run(3)
	f.makeCostly()
	f.must(os.Remove(filepath.Join(f.Dir, historyName)))
	wantText(t, maps.Collect(Verify(f.Dir))[historyName], "no such file")
	f.wantRefusal(3, "is lost", "--keep-runs")
	f.KeepRuns = true
	f.run(3)
	f.wantCalls(3)
}
