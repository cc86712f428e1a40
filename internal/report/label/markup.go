package label

import (
	"html"
	"html/template"
	"strings"
	"unicode"
)

// Text returns the label's characters alone.
func Text(label string) string {
	var out strings.Builder
	for _, s := range parse(label) {
		out.WriteString(s.text)
	}
	return out.String()
}

// HTML sets a label with no other elements than sub, sup and i.
func HTML(label string) template.HTML {
	var out strings.Builder
	for _, s := range parse(label) {
		text := html.EscapeString(s.text)
		if s.italic {
			text = "<i>" + text + "</i>"
		}
		for i := len(s.script) - 1; i >= 0; i-- {
			tag := map[byte]string{'_': "sub", '^': "sup"}[s.script[i]]
			text = "<" + tag + ">" + text + "</" + tag + ">"
		}
		out.WriteString(text)
	}
	return template.HTML(out.String()) //nolint:gosec // every span was escaped above
}

// LaTeX sets a label as one formula that needs no package. The only commands in
// it are those of this package's tables.
func LaTeX(label string) string {
	var (
		out  strings.Builder
		open string // the scripts whose braces are open
		used string // the scripts already attached to the current base
	)
	closeTo := func(script string) {
		for !strings.HasPrefix(script, open) {
			out.WriteString("}")
			used += open[len(open)-1:]
			open = open[:len(open)-1]
		}
	}
	for _, s := range parse(label) {
		closeTo(s.script)
		for _, mark := range s.script[len(open):] {
			if strings.ContainsRune(used, mark) { // TeX refuses a double script
				out.WriteString("{}")
			}
			out.WriteString(string(mark) + "{")
		}
		if s.script == open {
			used = ""
		}
		open = s.script
		if text := mathText(s.text); s.italic || !strings.ContainsFunc(s.text, isLatin) {
			out.WriteString(text)
		} else {
			out.WriteString(`\mathrm{` + text + "}")
		}
	}
	closeTo("")
	if out.Len() == 0 {
		return ""
	}
	return "$" + out.String() + "$"
}

func mathText(text string) string {
	var atoms []string
	for _, r := range strings.ReplaceAll(text, " ± ", "±") { // TeX spaces it by itself
		command, ok := commands()[string(r)]
		switch last := len(atoms) - 1; {
		case unicode.Is(unicode.Mn, r):
			if ok && last >= 0 {
				atoms[last] = command + "{" + atoms[last] + "}"
			}
		case ok:
			atoms = append(atoms, command)
		case r > unicode.MaxASCII:
			atoms = append(atoms, `\mbox{`+string(r)+"}")
		default:
			atoms = append(atoms, string(r))
		}
	}
	return strings.Join(atoms, "")
}
