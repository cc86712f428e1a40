package label

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// mathSymbols are the commands that stand for one character, and that plain
// LaTeX knows in math mode.
var mathSymbols = map[string]string{
	"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ϵ", "varepsilon": "ε", "zeta": "ζ",
	"eta": "η", "theta": "θ", "vartheta": "ϑ", "iota": "ι", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν",
	"xi": "ξ", "pi": "π", "rho": "ρ", "sigma": "σ", "varsigma": "ς", "tau": "τ", "upsilon": "υ", "phi": "ϕ",
	"varphi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω",
	"Gamma": "Γ", "Delta": "Δ", "Theta": "Θ", "Lambda": "Λ", "Xi": "Ξ", "Pi": "Π", "Sigma": "Σ",
	"Upsilon": "Υ", "Phi": "Φ", "Psi": "Ψ", "Omega": "Ω",
	"langle": "⟨", "rangle": "⟩", "pm": "±", "mp": "∓", "times": "×", "cdot": "·", "circ": "∘", "infty": "∞",
	"partial": "∂", "nabla": "∇", "hbar": "ℏ", "ell": "ℓ", "odot": "⊙", "oplus": "⊕", "perp": "⊥",
	"parallel": "∥", "approx": "≈", "sim": "∼", "propto": "∝", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥",
	"neq": "≠", "to": "→", "rightarrow": "→", "prime": "′", "star": "⋆", "ast": "∗", "dagger": "†",
	"sum": "∑", "int": "∫", "surd": "√", "ldots": "…", "backslash": `\`,
	"_": "_", "$": "$", "{": "{", "}": "}", "%": "%", "&": "&", "#": "#", " ": " ", ",": "\u2009",
}

// symbols adds the commands that are read but never written.
var symbols = func() map[string]string {
	all := map[string]string{"^": "^", ";": " ", ":": " ", "!": "", "quad": "  ", "AA": "Å", "left": "", "right": ""}
	maps.Copy(all, mathSymbols)
	return all
}()

// accents are combining characters.
var accents = map[string]string{"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "overline": "\u0305", "dot": "\u0307", "vec": "\u20d7"}

var (
	uprightGroups = set("mathrm text textrm mathsf mathbf operatorname")
	operators     = set("log ln exp sin cos tan max min")
	others        = set("frac sqrt rm it mathit mathcal boldsymbol")
)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

func known(command string) bool {
	_, isSymbol := symbols[command]
	return isSymbol || accents[command] != "" || uprightGroups[command] || operators[command] || others[command]
}

// commands maps a character to the LaTeX that sets it in math mode.
var commands = sync.OnceValue(func() map[string]string {
	inverse := map[string]string{
		"−": "-", "µ": `\mu `, "°": `{{}^\circ}`, "^": `\mbox{\^{}}`, "~": `\sim `, "-": `\mbox{-}`, "Å": `\mbox{\AA}`,
	}
	for _, lookalikes := range [][3]string{
		{"ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", "%c"},
		{"⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", "{{}^%c}"},
		{"₀₁₂₃₄₅₆₇₈₉", "0123456789", "{{}_%c}"},
	} {
		for i, r := range []rune(lookalikes[0]) {
			inverse[string(r)] = fmt.Sprintf(lookalikes[2], lookalikes[1][i])
		}
	}
	for _, table := range []map[string]string{mathSymbols, accents} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if inverse[table[name]] = `\` + name; isLatin(rune(name[0])) {
				inverse[table[name]] += " "
			}
		}
	}
	return inverse
})
