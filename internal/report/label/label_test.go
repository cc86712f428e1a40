package label

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

func TestMarkup(t *testing.T) {
	for _, c := range []struct{ label, html, latex string }{
		{"η/s", "η/s", `$\mathrm{\eta /s}$`},
		{`\eta/s`, "η/s", `$\mathrm{\eta /s}$`},
		{`$\eta/s$`, "<i>η</i>/<i>s</i>", `$\eta /s$`},
		{"x^2", "x<sup>2</sup>", `$\mathrm{x}^{2}$`},
		{"T_sw [GeV]", "T<sub>sw</sub> [GeV]", `$\mathrm{T}_{\mathrm{sw}}\mathrm{\ [GeV]}$`},
		{"$p_Tx$", "<i>p</i><sub><i>T</i></sub><i>x</i>", `$p_{T}x$`},
		{`$T_{\rm sw}^{-1}$`, "<i>T</i><sub>sw</sub><sup>−1</sup>", `$T_{\mathrm{sw}}^{-1}$`},
		{"fm^-1", "fm<sup>−1</sup>", `$\mathrm{fm}^{-1}$`},
		{"e^{a_1}", "e<sup>a</sup><sup><sub>1</sub></sup>", `$\mathrm{e}^{\mathrm{a}_{1}}$`},
		{`\langle p_T\rangle`, "⟨p<sub>T</sub>⟩", `$\mathrm{\langle p}_{\mathrm{T}}\rangle $`},
		{`$\hat{q}$`, "<i>q\u0302</i>", `$\hat {q}$`},
		{`$\frac{1}{2}$`, "1/2", "$1/2$"},
		{`\frac{1+2}{3}`, "(1+2)/3", "$(1+2)/3$"},
		{`\sqrt{s_{NN}}`, "√s<sub>NN</sub>", `$\mathrm{\surd s}_{\mathrm{NN}}$`},
		{"Χ²", "Χ²", "$X{{}^2}$"},
		{"v_2{2}", "v<sub>2</sub>{2}", `$\mathrm{v}_{2}\{2\}$`},
		{"5$ & 10%", "5$ &amp; 10%", `$5\$\ \&\ 10\%$`},
		{Literal("a_b^{c}$"), "a_b^{c}$", `$\mathrm{a\_b\mbox{\^{}}\{c\}\$}$`},
		{"<b>", "&lt;b&gt;", `$\mathrm{<b>}$`},
		{`\input{x}`, `\input{x}`, `$\mathrm{\backslash input\{x\}}$`},
		{"", "", ""},
	} {
		if got := string(HTML(c.label)); got != c.html {
			t.Errorf("HTML(%q) = %q, want %q", c.label, got, c.html)
		}
		if got := LaTeX(c.label); got != c.latex {
			t.Errorf("LaTeX(%q) = %q, want %q", c.label, got, c.latex)
		}
	}
}

func TestEverySymbolHasAShape(t *testing.T) {
	for _, table := range []map[string]string{symbols, accents} {
		for name, symbol := range table {
			for _, r := range symbol {
				if glyphOf(r, false).index == 0 || glyphOf(r, true).index == 0 {
					t.Errorf(`no font has \%s`, name)
				}
			}
		}
	}
	// Liberation Sans' H is 0.688 em high.
	var top vg.Length
	for _, step := range Outline("H", font.Font{Size: 100}, vg.Point{}) {
		top = max(top, step.Pos.Y)
	}
	if top < 68 || top > 70 {
		t.Errorf("H at 100 pt is %v pt high", top)
	}
}

func TestScriptsOfOneBaseAreStacked(t *testing.T) {
	pieces, _ := layout("d_min^3x")
	sub, super, next := pieces[1], pieces[2], pieces[3]
	if sub.at.X != super.at.X || sub.at.Y >= 0 || super.at.Y <= 0 || sub.size >= 1 {
		t.Errorf("scripts lie at %+v and %+v", sub, super)
	}
	if _, width := layout("d_min"); next.at.X != width {
		t.Errorf("text goes on at %v, not after the wider script at %v", next.at.X, width)
	}
}

func TestFit(t *testing.T) {
	name := Literal("eta_over_s_high_T_slope_in_GeV")
	for _, width := range []vg.Length{20, 62, 100, 300} {
		fitted, size := Fit(name, width, 10, 3)
		if got := Style(size, nil).Width(fitted); got > width {
			t.Errorf("%q is %v wide, more than %v", fitted, got, width)
		}
		if whole := strings.ReplaceAll(fitted, "\n", "") == name; whole != (width > 20) {
			t.Errorf("in %v pt it became %q", width, fitted)
		}
	}
}

// No label can put an element of its own into HTML, or a command of its own,
// an unbalanced brace or a second formula into LaTeX.
func FuzzLabelsStayText(f *testing.F) {
	for _, seed := range []string{
		`</text><script>alert(1)</script>`, `$\input{/x}$`, `}}$$%`, `a_b_c^^5c`, `\`, `_`, `\hat`, `\frac{`, "\x00\xff\u0302",
		`a^{b_c}^d_e`, `\hat{\hat{}}`, strings.Repeat("^{", 5000), `\\end{tabular} & #1 ~`,
	} {
		f.Add(seed)
	}
	command := regexp.MustCompile(`\\([A-Za-z]+|.)`)
	f.Fuzz(func(t *testing.T, label string) {
		for decoder := xml.NewDecoder(strings.NewReader(string(HTML(label)))); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			if start, ok := token.(xml.StartElement); err != nil || ok && (len(start.Attr) > 0 || !set("i sub sup")[start.Name.Local]) {
				t.Fatalf("HTML %q: %v", HTML(label), err)
			}
		}
		bare := command.ReplaceAllStringFunc(LaTeX(label), func(c string) string {
			if !known(c[1:]) && c != `\mbox` {
				t.Fatalf("LaTeX %q has %s", LaTeX(label), c)
			}
			return "x"
		})
		if strings.Count(bare, "{") != strings.Count(bare, "}") || strings.Count(bare, "$") > 2 || strings.ContainsAny(bare, "%&#~\n") || strings.Contains(bare, "^^") {
			t.Fatalf("LaTeX %q", LaTeX(label))
		}
		if plain := Text(Literal(label)); len(label) < 30 && regexp.MustCompile(`^[ -~]*$`).MatchString(label) && plain != label {
			t.Fatalf("the name %q is shown as %q", label, plain)
		}
		Fit(label, 60, 10, 2)
	})
}
