package export

import "testing"

func TestTextInALabelStaysText(t *testing.T) {
	for text, want := range map[string]string{
		`width $w$ (fm)`:     `\mathrm{width\ }w \mathrm{\ (fm)}`,
		`$\frac{\eta}{s}$`:   `\frac{\eta}{s}`,
		`\alpha`:             `\alpha`,
		`T_sw`:               `\mathrm{T}_{\mathrm{sw}}`,
		"run #2, half-life!": `\mathrm{run\ 2,\ half\mathrm{-}life}`,
		"":                   `\mathrm{tau\_0}`,
	} {
		if got := mathLabel(text, "tau_0"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
