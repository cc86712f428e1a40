package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"regexp"
	"slices"
	"sync"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/report/label"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"label":     label.HTML,
		"text":      label.Text,
		"prose":     prose,
		"breakable": breakable,
		"json": func(v any) (string, error) {
			text, err := json.Marshal(v)
			return string(text), err
		},
	}).Parse(pageSource))
})

// prose sets what stands between backticks as code.
func prose(text string) template.HTML {
	code := regexp.MustCompile("`([^`]+)`")
	return template.HTML(code.ReplaceAllString(template.HTMLEscapeString(text), "<code>$1</code>")) //nolint:gosec // escaped first
}

// titleLabel reads a title as a label if it has TeX in it. The underscore of a plain one, as in run_2, stays.
func titleLabel(title string) string {
	if regexp.MustCompile(`\$.+\$|\\|[_^]\{`).MatchString(title) {
		return title
	}
	return label.Literal(title)
}

// picker lets the reader choose the corner plot's parameters.
type picker struct {
	Layout  cornerLayout
	Choices []choice
}

type choice struct {
	Label   string
	Checked bool
}

func newPicker(variables []*variable) *picker {
	const readable = 20 // parameters across a screen
	p := &picker{Choices: lists.Map(variables, func(v *variable) choice { return choice{Label: labelOf(v.Summary)} })}
	for _, i := range mostConstrained(variables, readable) {
		p.Choices[i].Checked = true
	}
	return p
}

// HTML returns the page. It loads nothing, and its content security policy lets
// no script run but its own.
func (r *Report) HTML() ([]byte, error) {
	sections := r.sections(newVariables(r.posteriors))
	figures := figuresOf(sections)
	parallel.Each(len(figures), func(i int) {
		figure := figures[i].build()
		figures[i].Picture, figures[i].Cells = template.HTML(figure.SVG()), figure.Cells //nolint:gosec // the SVG writer escapes all text
	})
	findings := slices.Clone(r.Findings)
	check.Sort(findings)
	digest := sha256.Sum256([]byte(pageScript))

	var page bytes.Buffer
	err := pageTemplate().Execute(&page, map[string]any{
		"Title": titleLabel(r.title), "Banner": r.banner(findings), "Findings": findings, "Headline": r.headline(),
		"Provenance": r.provenance(), "Checksums": r.checksums, "Workflow": redact(r.workflow),
		"Sections":   sections,
		"Style":      template.CSS(pageStyle), //nolint:gosec // compiled in
		"Script":     template.JS(pageScript), //nolint:gosec // compiled in
		"ScriptHash": base64.StdEncoding.EncodeToString(digest[:]),
	})
	return page.Bytes(), err
}
