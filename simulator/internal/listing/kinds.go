package listing

import (
	"path"
	"regexp"
	"strings"
)

// kind is what a file's name says that it holds.
type kind int

const (
	other    kind = iota
	code          // refers to files in quoted strings, and to modules by their stems
	python        // code that names a module only to import it
	script        // code in which any word may be a file
	library       // compiled, and loaded by its stem
	plain         // notes and exports, or else tables
	document      // for people
	debris        // logs, backups and caches
)

var kinds = func() map[string]kind {
	kinds := map[string]kind{}
	for k, extensions := range map[kind]string{
		python:   "py pyx",
		code:     "r jl m awk pl pm rb lua js c cc cpp cxx h hh hpp f f90 f95 go rs java wl wls",
		script:   "sh bash zsh csh tcl mk sbatch slurm",
		library:  "so dylib jar",
		plain:    "txt csv tsv json jsonl arrow feather parquet paramnames ranges xls xlsx ods tif tiff zip tar tgz out err",
		document: "md rst org tex bib aux bbl blg toc pdf ps eps doc docx odt rtf ppt pptx odp key html htm ipynb png jpg jpeg gif svg webp mp4",
		debris:   "log pyc bak orig swp swo tmp lock pid",
	} {
		for extension := range strings.FieldsSeq(extensions) {
			kinds["."+extension] = k
		}
	}
	return kinds
}()

func kindOf(name string) kind {
	extension := strings.ToLower(path.Ext(name))
	switch {
	case strings.HasSuffix(name, "~"), strings.HasSuffix(name, "#"), strings.HasPrefix(name, "._"), strings.HasPrefix(name, ".nfs"),
		name == ".DS_Store", name == "nohup.out", extension == ".out" && strings.HasPrefix(name, "slurm-"):
		return debris
	case extension == "" && documentName.MatchString(name):
		return document
	case name == "log", name == "out", name == "output", strings.HasSuffix(name, ".tar.gz"):
		return plain
	}
	return kinds[extension]
}

func (k kind) isProgram() bool { return other < k && k < plain }

var (
	documentName = regexp.MustCompile(`(?i)^(readme|notes?|todo|licen[cs]e|changelog)$`)
	// toolFolder holds what version control, editors and package managers keep.
	toolFolder = regexp.MustCompile(`^(\.git|\.hg|\.svn|__pycache__|\.ipynb_checkpoints|node_modules)$`)
	// workflowKeys must both match a YAML file for it to be a workflow.
	workflowKeys = []*regexp.Regexp{regexp.MustCompile(`(?m)^parameters:`), regexp.MustCompile(`(?m)^(simulator|systems|data):`)}
	// analysis marks a script that starts emucal, reads its results or draws.
	analysis = regexp.MustCompile(`emucal|results/|\.arrow\b|matplotlib|getdist`)
)

// marksFolder reports whether a file shows its folder to hold emucal's results or runs,
// or a Python environment.
func marksFolder(folder, name string) bool {
	return name == "workflow-used.yaml" || name == "runs.journal" || folder == "runs" && name == ".lock" || name == "pyvenv.cfg" || name == "conda-meta"
}
