package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

var pointsFlag = flag.Int("points", 100_000, "the points of the large call in the suite python")

// python times the Python package's predictions beside scikit-learn's.
func (b *bench) python() {
	root := filepath.Dir(b.source)
	check(os.Setenv("EMUCAL_PROGRAM", b.emucal))
	check(os.Setenv("PYTHONPATH", filepath.Join(root, "python")+string(filepath.ListSeparator)+filepath.Join(root, "plugins", "python")))
	type seconds struct{ Wall, Processor float64 }
	type pair struct{ Emucal, Sklearn seconds }
	for _, folder := range b.folders {
		var timed struct {
			One, Many  pair
			Difference float64
		}
		trained := b.run(job{folder: folder, emulator: textbook(), until: "validate"})
		decode(&timed, *pythonFlag, filepath.Join(b.source, "predict.py"), folder, trained.workflow, fmt.Sprint(*componentsFlag), fmt.Sprint(*pointsFlag))
		b.row("%s\temucal\tscikit-learn\tratio\tratio of processor time", filepath.Base(folder))
		report := func(name string, p pair) {
			b.row("%s\t%.4g ms\t%.4g ms\t%.1f×\t%.1f×", name, 1e3*p.Emucal.Wall, 1e3*p.Sklearn.Wall, p.Sklearn.Wall/p.Emucal.Wall, p.Sklearn.Processor/p.Emucal.Processor)
		}
		report("one point a call", timed.One)
		report(fmt.Sprint(*pointsFlag, " points in one call"), timed.Many)
		b.row("median difference of the means\t%.2g sd\t\t\t", timed.Difference)
	}
}
