package listing

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// names holds what some texts can spell.
type names struct {
	words    map[string]bool // identifiers, which may be modules
	last     map[string]bool // the last literal part of each path
	parts    map[string]bool // every part of each path
	patterns map[string]bool // for path.Match, with the folder before them if it is literal
}

func newNames() names {
	return names{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

var (
	// codeSpan matches a docstring or a comment, or else captures a string.
	codeSpan = regexp.MustCompile(`(?m)^[ \t]*r?(?:"""(?s:.*?)"""|'''(?s:.*?)''')|(?:^|\s)(?:#|//)\s.*|("""(?s:.*?)"""|'''(?s:.*?)'''|"[^"\n]*"|'[^'\n]*')`)
	comment  = regexp.MustCompile(`(?m)(?:^|[ \t])#[ \t].*`)
	imports  = regexp.MustCompile(`.*\bimport\b(?:\s*\([^)]*\)|.*)`)
	quoted   = regexp.MustCompile(`"""(?s:.*?)"""|"[^"\n]*"|'[^'\n]*'`)
	// variable matches what a program fills into a string.
	variable = regexp.MustCompile(`\$?\{[^{}\s/]*\}|\$\w+|%[-+0-9.]*[a-z]`)
	// writing captures the target of a redirection, of -o, or of opening a file to write.
	writing = regexp.MustCompile(`\s(?:[\d&]?>>?[ \t]*|-o[ \t]+)((?:"[^"\n]*"|[^\s;|&<>()"])+)` +
		`|(["'][^"'\n]+["']|\w+)\)*(?:(?:,\s*(?:mode=)?|\.open\()\s*["'][wa][bt+]*["']|\.write_(?:text|bytes))`)
	assignment = regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]*=(.*)`)
)

// filled stands for a variable in a path.
const filled = "\x01"

// read adds the names in a file's contents: those that it writes to written, and
// the others to n.
func (n names) read(contents []byte, k kind, written names) {
	if bytes.IndexByte(contents, 0) >= 0 {
		n.readBinary(contents)
		return
	}
	text, isCode := string(contents), k == code || k == python
	if isCode {
		text = codeSpan.ReplaceAllString(text, " $1")
	} else if strings.Contains(text, "#") {
		text = comment.ReplaceAllString(text, "")
	}
	var literals []string
	if strings.ContainsAny(text, `>"'`) || strings.Contains(text, " -o ") { // a table of numbers has none of these
		text = written.takeWrites(text, k)
		literals = quoted.FindAllString(text, -1)
	}
	for _, literal := range literals {
		n.addPath(variable.ReplaceAllString(literal[1:len(literal)-1], filled)) // it may hold blanks
		n.addPaths(literal)
	}
	if !isCode {
		n.addPaths(text)
	} else if k == python {
		text = strings.Join(append(imports.FindAllString(text, -1), literals...), " ")
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !unicode.IsDigit(rune(word[0])) {
			n.words[word] = true
		}
	}
}

// takeWrites adds the files that a text writes, and returns the rest of it.
func (n names) takeWrites(text string, k kind) string {
	targets := map[string]bool{}
	text = writing.ReplaceAllStringFunc(text, func(match string) string {
		parts := writing.FindStringSubmatch(match)
		if parts == nil || parts[1] != "" && (k == python || k == code && parts[1][0] != '"') {
			return match // a comparison
		}
		targets[strings.Trim(parts[1]+parts[2], `"${}`)] = true
		n.addPaths(parts[1] + parts[2])
		return " "
	})
	values := map[string][]string{}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		values[match[1]] = append(values[match[1]], match[2])
	}
	for target := range targets {
		if len(values[target]) == 1 {
			n.addPaths(values[target][0])
		}
	}
	return text
}

// readBinary takes the strings of a compiled program that look like paths.
func (n names) readBinary(contents []byte) {
	const shortest, longest = 5, 64 // fewer bytes spell a path by chance
	for text := range bytes.SplitSeq(contents, []byte{0}) {
		if len(text) >= shortest && bytes.ContainsAny(text, "./") && !bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '*' }) {
			n.addPaths(string(text))
		}
		// Fortran and Go store their strings end to end, so any ending may be a name.
		for _, extension := range []string{".txt", ".csv", ".tsv", ".json"} {
			for before := range bytes.SplitAfterSeq(text, []byte(extension)) {
				for i := max(0, len(before)-longest); bytes.HasSuffix(before, []byte(extension)) && i < len(before)-len(extension); i++ {
					n.last[string(before[i:])] = true
				}
			}
		}
	}
}

func (n names) addPaths(text string) {
	if strings.ContainsAny(text, "{$%") {
		text = variable.ReplaceAllString(text, filled)
	}
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`=,;:|&<>()[]{}@\\", r) }) {
		n.addPath(token)
	}
}

// addPath takes "a/b/c.txt" to name c.txt and neither folder, "a/b/$x" to name the
// folder b, and "a/b/*.txt" to be a pattern for the files in b.
func (n names) addPath(token string) {
	if !strings.ContainsFunc(token, func(r rune) bool { return unicode.IsLetter(r) && r != 'e' && r != 'E' }) {
		return // a number
	}
	parts := strings.Split(strings.TrimRight(token, "/"), "/")
	for _, part := range parts {
		n.parts[part] = true
	}
	isPattern := func(part string) bool { return strings.ContainsAny(part, "*?"+filled) }
	for len(parts) > 1 && strings.Trim(parts[len(parts)-1], "*."+filled) == "" {
		parts = parts[:len(parts)-1]
	}
	name, folder := parts[len(parts)-1], ""
	if i := len(parts) - 2; i >= 0 && !isPattern(parts[i]) && strings.Trim(parts[i], ".") != "" {
		folder = parts[i] + "/"
	}
	// What is filled in at the start may be a folder, or nothing.
	if rest := strings.TrimLeft(name, filled); !isPattern(rest) && (rest == name || folder == "") {
		n.last[rest] = true
		if !strings.HasSuffix(rest, "_") && !strings.HasSuffix(rest, "-") && (rest == name || strings.HasPrefix(rest, ".")) {
			return
		}
		name += "*" // a prefix, to which the program adds
	}
	const fewestLetters = 3 // below which a pattern is arithmetic, or a format
	if pattern := strings.ReplaceAll(name, filled, "*"); len(strings.Trim(folder+pattern, "*?")) >= fewestLetters {
		n.patterns[folder+pattern] = true
	}
}

// matcher tells which paths some names spell.
type matcher struct {
	names
	globs []glob
}

// glob is a pattern, with its longest literal part for a quick first test.
type glob struct{ folder, name, literal string }

func (n names) matcher() matcher {
	m := matcher{names: n}
	for pattern := range n.patterns {
		folder, name := path.Split(pattern)
		literals := strings.FieldsFunc(name, func(r rune) bool { return r == '*' || r == '?' })
		m.globs = append(m.globs, glob{folder, name, slices.MaxFunc(append(literals, ""), func(a, b string) int { return len(a) - len(b) })})
	}
	return m
}

// matches reports whether a pattern fits a name in a folder. Only a pattern that
// has a dot fits a name that has one.
func (m matcher) matches(folder, name string) bool {
	return slices.ContainsFunc(m.globs, func(g glob) bool {
		if !strings.Contains(name, g.literal) || !strings.HasSuffix(folder, g.folder) || strings.Contains(name, ".") && !strings.Contains(g.name, ".") {
			return false
		}
		ok, _ := path.Match(g.name, name)
		return ok
	})
}

// inFull reports whether a file's whole name is given, or fits a pattern.
func (m matcher) inFull(folder, name string) bool { return m.last[name] || m.matches(folder, name) }

// byStem reports whether a file is imported, or its stem and its extension are
// given apart.
func (m matcher) byStem(folder, name string, k kind) bool {
	stem, _, _ := strings.Cut(name, ".")
	if stem == "__init__" || stem == "__main__" {
		stem = path.Base(folder)
	}
	if k.isProgram() && k != script {
		return m.words[stem] || m.matches(folder, stem)
	}
	extension := path.Ext(name)
	stem = strings.TrimSuffix(name, extension)
	unnumbered := strings.TrimRight(stem, "0123456789._-")
	return m.last[extension] && (m.last[stem] || m.words[stem] || unnumbered == "" || m.last[unnumbered] || m.matches(folder, stem))
}
