package passage

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func must(t *testing.T, text string) *Passage {
	t.Helper()
	p, err := New(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestMatches(t *testing.T) {
	for _, c := range [][3]string{
		{"magnetic bearing", "A MAGNETIC\n\u00a0 Bearing.", "MAGNETIC\n\u00a0 Bearing"},
		{"magnetic bearing", "a mag-\nnetic bea\u00adring", "mag-\nnetic bea\u00adring"},
		{"magnetic", "mag\u00ad\nnetic", "mag\u00ad\nnetic"},
		{"mag- netic", "magnetic", "magnetic"},
		{"well-known", "well-\nknown", "well-\nknown"},
		{"motor", "mot-\nor", "mot-\nor"},
		{"Ein- und Ausgang", "Ein-\nund Ausgang", "Ein-\nund Ausgang"},
		{"efficient flow", "eﬃcient ﬂow", "eﬃcient ﬂow"},
		{"Größe", "GRO\u0308SSE", "GRO\u0308SSE"},
		{`"it's" - so...`, "„it’s“ – so…", "„it’s“ – so…"},
		{"100 mm", "(100mm)", "100mm"},
		{"5 m2", "5 m²", "5 m²"},
		{"€ 100", "only €100.", "€100"},
		{"100 euros", "in 2019 100 euros", "100 euros"},
		{"100 euros", "1\n100 euros", "100 euros"},
		{"100 euros", "1100 euros or 100 euros", "100 euros"},
		{"bearing", "the bearing’s axis", "bearing"},
		{"bearing", "a bearing² here", "bearing"},
		{"bearing", "a bearing—new", "bearing"},
		{"磁気軸受", "この磁気軸受は", "磁気軸受"},
	} {
		found := must(t, c[0]).Find(c[1])
		if len(found) != 1 || c[1][found[0].Start:found[0].End] != c[2] {
			t.Errorf("%q in %q: %v", c[0], c[1], found)
		}
	}
}

func TestNeverOverstates(t *testing.T) {
	for passage, texts := range map[string][]string{
		"100 euros":        {"1100 euros", "1.100 euros", "1,100 euros", "1 100 euros", "1'100 euros", "10–100 euros", "a -100 euros", "A100 euros", "100 eurosceptics", ".100 euros"},
		"costs 100":        {"costs 1000", "costs 100.50", "costs 100,5", "costs 100 000", "costs 100k", "costs 100-200", "costs 100²"},
		"magnetic bearing": {"electromagnetic bearing", "non-magnetic bearing", "electro-\nmagnetic bearing", "magnetic bearings", "magnetic. Bearing"},
		"therapist":        {"the rapist"},
		"resign":           {"re-sign"},
		"we can":           {"we can't", "we cannot"},
		"in Maßen":         {"in Massen"},
		"schon":            {"schön", "scho\u0308n"},
		"2 inch":           {"1/2 inch"},
		"102":              {"10²"},
		"10 2":             {"10²"},
		"1.5 mm":           {"15 mm", "1,5 mm"},
	} {
		for _, text := range texts {
			if must(t, passage).In(text) {
				t.Errorf("%q was found in %q", passage, text)
			}
		}
	}
}

func TestNearMatchesShowTheirDifferences(t *testing.T) {
	filler := strings.Repeat("Nothing of note stands here. ", 50)
	for _, c := range [][3]string{
		{"100 euros", "It costs 1.100 euros now", "[-100-]{+1.100+} euros"},
		{"100 euros", "It costs 1 100 euros now", "{+1+} 100 euros"},
		{"magnetic bearing", "two magnetic bearings.", "magnetic [-bearing-] {+bearings+}"},
		{"the rotor turns at 500 rpm in a vacuum", "So the rotor turns at 600 rpm in vacuum.", "the rotor turns at [-500-] {+600+} rpm in [-a-] vacuum"},
	} {
		near := must(t, c[0]).Nearest(filler + c[1] + " " + filler)
		if near == nil || strings.ReplaceAll(near.String(), "] {", "]{") != strings.ReplaceAll(c[2], "] {", "]{") || near.Distance < 1 {
			t.Errorf("%q in %q: %v", c[0], c[1], near)
		}
	}
	for _, text := range []string{"", filler, "a magnetic bearing"} {
		if near := must(t, "magnetic bearing").Nearest(text); near != nil {
			t.Errorf("in %q: %v", text, near)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{"", " \n", "?!", "a\xff", strings.Repeat("a", MaxLength+1)} {
		if _, err := New(text); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

func TestExcerpt(t *testing.T) {
	text := "one two\nthree four five six"
	if got := must(t, "four").Find(text)[0].Excerpt(text, 8); got != (Excerpt{"… three ", "four", " five …"}) {
		t.Errorf("%q", got)
	}
}

func TestAnyTypesettingOfAPassageMatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain := rapid.SliceOfN(rapid.StringMatching(`[c-hä]{4,9}`), 1, 8).Draw(t, "words")
		text := "x"
		for _, w := range plain {
			r := []rune(w)
			text += rapid.SampledFrom([]string{" ", "\n", " \u00a0"}).Draw(t, "space") + strings.ToUpper(string(r[:2])) +
				rapid.SampledFrom([]string{"", "\u00ad", "-\n", "\u200b"}).Draw(t, "break") + string(r[2:])
		}
		p, _ := New(strings.Join(plain, " "))
		if !p.In(text) || p.In(text+"x") {
			t.Fatalf("%q in %q", p, text)
		}
	})
}

func FuzzFind(f *testing.F) {
	f.Add("100 euros…", "1.100 eu-\nros ½ ﬁ")
	f.Fuzz(func(t *testing.T, passage, text string) {
		p, err := New(passage)
		if err != nil {
			return
		}
		if !p.In(passage) {
			t.Errorf("%q is not in itself", passage)
		}
		matches := p.Find(text)
		if near := p.Nearest(text); near != nil {
			matches = append(matches, near.Match)
		}
		for _, m := range matches {
			if e := m.Excerpt(text, 5); utf8.ValidString(text) && !utf8.ValidString(e.Before+e.Text+e.After) {
				t.Errorf("%q", e)
			}
		}
	})
}
