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
	script        // code in which any word may be a file
	library       // compiled, and loaded by its stem
	plain         // notes and exports, or else tables
	document      // for people
	debris        // logs, backups and caches
)

var kinds = func() map[string]kind {
	kinds := map[string]kind{}
	for k, extensions := range map[kind]string{
		code:     "py pyx r jl m awk pl pm rb lua js c cc cpp cxx h hh hpp f f90 f95 go rs java wl wls",
		script:   "sh bash zsh csh tcl mk sbatch slurm",
		library:  "so dylib jar",
		plain:    "txt csv tsv json jsonl arrow feather parquet paramnames ranges",
		document: "md rst org tex bib aux bbl blg toc pdf ps eps doc docx odt rtf ppt pptx odp key xls xlsx ods html htm ipynb png jpg jpeg gif svg tif tiff webp mp4 zip tar tgz",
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
	case extension == "" && documentName.MatchString(name), strings.HasSuffix(name, ".tar.gz"):
		return document
	}
	return kinds[extension]
}

func (k kind) isProgram() bool { return k == code || k == script || k == library }

var (
	documentName = regexp.MustCompile(`(?i)^(readme|notes?|todo|licen[cs]e|changelog)$`)
	// toolFolder holds what version control, editors and package managers keep.
	toolFolder = regexp.MustCompile(`^(\.git|\.hg|\.svn|__pycache__|\.ipynb_checkpoints|node_modules)$`)
	// workflowKeys must both match a YAML file for it to be a workflow.
	workflowKeys = []*regexp.Regexp{regexp.MustCompile(`(?m)^parameters:`), regexp.MustCompile(`(?m)^(simulator|systems|data):`)}
	// analysis marks a script that starts emucal, reads its results or draws.
	analysis = regexp.MustCompile(`emucal|results/|\.arrow\b|matplotlib|getdist`)
)

// folderMarks are the files by which a folder is known to hold emucal's results, or
// a Python environment.
var folderMarks = map[string]bool{"workflow-used.yaml": true, "runs.journal": true, "pyvenv.cfg": true, "conda-meta": true}
