// Package label translates the small part of TeX that physicists use in axis labels
// into drawn text, HTML or LaTeX.
//
//	η/s   \eta/s   $\eta/s$   T_sw   T_{\rm sw}   x^-1   \langle p_T\rangle   \hat{q}
//
// Between dollars, letters are italic and a script takes one character, as in
// TeX. Elsewhere it takes a whole word or number. Every string is a valid label:
// what is not understood is shown as typed. A label is reduced to characters and
// their positions before anything is written, so none of it survives as markup.
package label

import (
	"strings"
	"unicode"
)

// maxRunes bounds the work, and the depth of nesting, that one label can cause.
const maxRunes = 400

// style is how a character is set.
type style struct {
	script string // the scripts it lies in, outermost first, such as "_" or "^_"
	italic bool
}

// span is a stretch of characters in one style.
type span struct {
	text string
	style
}

var escaper = strings.NewReplacer(`\`, `\backslash{}`, "_", `\_`, "^", `\^`, "$", `\$`, "{", `\{`, "}", `\}`, "\n", " ")

// Literal returns the label that shows text exactly as it is.
func Literal(text string) string { return escaper.Replace(text) }

// Or returns label, or the literal name when there is no label.
func Or(label, name string) string {
	if label == "" {
		return Literal(name)
	}
	return strings.ReplaceAll(label, "\n", " ")
}

func isLatin(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) }

type parser struct {
	rest    []rune
	math    bool // between dollars
	upright bool // after \rm or inside \mathrm
	script  string
	spans   []span
}

func parse(label string) []span {
	p := parser{rest: []rune(label)}
	if len(p.rest) > maxRunes {
		p.rest = append(p.rest[:maxRunes], '…')
	}
	for len(p.rest) > 0 {
		p.item()
	}
	return p.spans
}

func (p *parser) take(n int) string {
	taken := string(p.rest[:n])
	p.rest = p.rest[n:]
	return taken
}

// count returns how many of the next characters, after skip of them, satisfy ok.
func (p *parser) count(skip int, ok func(rune) bool) int {
	n := skip
	for n < len(p.rest) && ok(p.rest[n]) {
		n++
	}
	return n - skip
}

func (p *parser) emit(text string) {
	for _, r := range text {
		if !unicode.IsGraphic(r) {
			r = ' '
		}
		if r == '-' && (p.math && !p.upright || p.script == "^") {
			r = '−'
		}
		s := style{p.script, p.math && !p.upright && (isLatin(r) || unicode.IsLower(r))}
		if last := len(p.spans) - 1; last >= 0 && (p.spans[last].style == s || unicode.Is(unicode.Mn, r)) {
			p.spans[last].text += string(r)
		} else {
			p.spans = append(p.spans, span{string(r), s})
		}
	}
}

// item reads one character, command, script or group.
func (p *parser) item() {
	switch c := p.take(1); {
	case c == "$" && (p.math || strings.ContainsRune(string(p.rest), '$')):
		p.math = !p.math
	case len(p.rest) == 0:
		p.emit(c)
	case c == `\`:
		p.command()
	case c == "_" || c == "^":
		outer := p.script
		p.script += c
		p.argument()
		p.script = outer
	case c == "{" && !p.math && p.rest[0] != '\\' && p.rest[0] != '}':
		p.emit("{") // as in v_2{2}
		p.group()
		p.emit("}")
	case c == "{":
		p.group()
	case c == "~" && p.math:
		p.emit(" ")
	default:
		p.emit(c)
	}
}

// group reads up to and including the closing brace.
func (p *parser) group() {
	upright := p.upright
	for len(p.rest) > 0 && p.rest[0] != '}' {
		p.item()
	}
	p.take(min(1, len(p.rest)))
	p.upright = upright
}

// argument reads what a script or a command applies to.
func (p *parser) argument() {
	if len(p.rest) == 0 {
		return
	}
	sign := min(1, p.count(0, func(r rune) bool { return r == '-' || r == '+' }))
	switch letters, digits := p.count(0, unicode.IsLetter), p.count(sign, unicode.IsDigit); {
	case p.rest[0] == '{':
		p.take(1)
		p.group()
	case !p.math && letters > 0:
		p.emit(p.take(letters))
	case !p.math && digits > 0:
		p.emit(p.take(sign + digits))
	default:
		p.item()
	}
}

// operand reads the argument of a fraction or a root. With no bar over it, a sum
// or a quotient needs parentheses to keep its meaning.
func (p *parser) operand() {
	depth := 0
	for i, r := range p.rest {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth <= 0 {
			break
		}
		if depth == 1 && i > 1 && strings.ContainsRune("+-/", r) {
			p.emit("(")
			defer p.emit(")")
			break
		}
	}
	p.argument()
}

func (p *parser) command() {
	letters := p.count(0, isLatin)
	name := p.take(max(1, letters))
	if !known(name) {
		p.emit(`\` + name)
		return
	}
	symbol, isSymbol := symbols[name]
	// Outside dollars a blank after a symbol is meant, except before a lone letter.
	if letters > 0 && (p.math || !isSymbol || p.count(1, unicode.IsLetter) == 1) {
		p.take(p.count(0, unicode.IsSpace))
	}
	switch upright := p.upright; {
	case isSymbol:
		p.emit(symbol)
	case accents[name] != "":
		p.argument()
		p.emit(accents[name])
	case name == "frac":
		p.operand()
		p.emit("/")
		p.operand()
	case name == "sqrt":
		p.emit("√")
		p.operand()
	case name == "rm":
		p.upright = true
	case uprightGroups[name]:
		p.upright = true
		p.argument()
		p.upright = upright
	case operators[name]:
		p.upright = true
		p.emit(name + "\u2009")
		p.upright = upright
	}
}
