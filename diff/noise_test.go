package diff

import (
	"slices"
	"strings"
	"testing"
)

func noiseOf(r *Result) (classes []Noise) {
	for _, p := range r.Pieces {
		if p.Op != Same && !slices.Contains(classes, p.Noise) {
			classes = append(classes, p.Noise)
		}
	}
	return classes
}

const fixedText = "<p>We make lamps and shades by hand in our own workshop, and send them to customers in many countries of the world.</p>"

func carousel(slides ...string) string {
	return `<div class="slider"><ul><li>` + strings.Join(slides, "<li>") + "</ul></div>"
}

// The two versions are captured on Tuesday, 1 January 2019 and on Wednesday, 1 January 2020.
func TestNoise(t *testing.T) {
	const moose, reef, kept = "Moose wade through northern lakes during autumn", "Divers explore coral gardens beneath tropical waves", "Our team"
	for _, c := range []struct {
		before, after string
		want          Noise
	}{
		{"Views: 4099", "Views: 4116", "counter"},
		{"Imprint | 1.234 Aufrufe", "Imprint | 1.301 Aufrufe", "counter"},
		{"You are visitor number 17", "You are visitor number 23", "counter"},
		{"Session ID: a81f33c0", "Session ID: 77b0e2d1", "visit-id"},
		{"Page generated in 0.021 seconds.", "Page generated in 0.4 seconds.", "timing"},
		{"Tuesday, January 1, 2019", "Wednesday, January 1, 2020", "clock"},
		{"Heute ist Dienstag, 01.01.2019", "Heute ist Mittwoch, 01.01.2020", "clock"},
		{"<b id=currentDate>5 May 2011</b>", "<b id=currentDate>6 May 2011</b>", "clock"},
		{carousel(moose, kept), carousel(reef, kept), "rotating"},

		{"We had 4099 visitors last year.", "We had 4116 visitors last year.", ""},
		{"10,000 page views", "5,000 page views", ""},
		{"<li>9 € a month<li>250 downloads", "<li>9 € a month<li>150 downloads", ""},
		{"Downloads: 25 | 9 €", "Downloads: 15 | 9 €", ""},
		{"Price: 4099", "Price: 4116", ""},
		{"Views: 4099", "Likes: 4099", ""},
		{"", "Views: 4116", ""},
		{"Effective January 1, 2019", "Effective January 1, 2020", ""},
		{"<dt>Gültig ab<dd>Dienstag, 1. Januar 2019", "<dt>Gültig ab<dd>Mittwoch, 1. Januar 2020", ""},
		{"January 1, 2019", "January 1, 2020", ""},
		{"Monday, May 6, 2019", "Tuesday, May 7, 2019", ""},
		{carousel(moose+" since 1990", kept), carousel(moose+" since 1995", kept), ""},
		{carousel(moose, kept), carousel(reef+" from 99 €", kept), ""},
		{carousel(moose+" within 2 days", kept), carousel(reef, kept), ""},
		{carousel(moose, reef, kept), carousel(reef, kept), ""},
		{"<main>" + carousel(moose, kept), "<main>" + carousel(reef, kept), ""},
	} {
		r := mustCompare(t, page{body: fixedText + "<div>" + c.before}, page{body: fixedText + "<div>" + c.after})
		if got := noiseOf(r); !r.Changed || r.OnlyNoise != (c.want != "") || !slices.Equal(got, []Noise{c.want}) {
			t.Errorf("%q to %q: classes %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestCounterBesideAnEdit(t *testing.T) {
	r := mustCompare(t, page{body: "<p>Views: 41<p>Lamps"}, page{body: "<p>Views: 77<p>Winter sale<p>Lamps"})
	if !slices.Equal(noiseOf(r), []Noise{"counter", ""}) {
		t.Errorf("got %+v", r.Pieces)
	}
}

func TestMoveLeavesItsNeighboursAlone(t *testing.T) {
	const moved, rest = "We are not liable for any loss.\n", "You may cancel the order at any time.\nThe law of Austria applies to it.\n"
	if r := Text("It costs 10 euros.\n"+moved+rest, "It costs 12 euros.\n"+rest+moved); len(r.Removed) != 2 || len(r.Moves) != 1 {
		t.Error(drawn(r))
	}
}

func TestRewrittenPassageIsShownWhole(t *testing.T) {
	r := Text("Plan calls upon states to cut all carbon pollution now", "Experts joined forces to advance climate science")
	if len(r.Removed) != 1 || len(r.Added) != 1 {
		t.Error(drawn(r))
	}
}

func TestMoves(t *testing.T) {
	a, b, c := "Liability\nWe are not liable for any loss of data.", "You may cancel the order within fourteen days of its delivery to you.",
		"The law of Austria applies to all of these terms and to every order."
	r := Text(a+"\n"+b+"\n"+c, b+"\n"+c+"\n"+a)
	if !slices.Equal(r.Moves, []string{a}) || !r.Changed || r.OnlyNoise || !slices.Equal(r.Added, strings.Split(a, "\n")) {
		t.Errorf("moves %q in %s", r.Moves, drawn(r))
	}
	for _, texts := range [][2]string{
		{a + "\n" + b + "\n" + c, b + "\n" + c + "\n" + strings.Replace(a, "not ", "", 1)},
		{"Lamp\n10\nShade\n20", "Lamp\n20\nShade\n10"},
	} {
		if r := Text(texts[0], texts[1]); r.Moves != nil || !r.Changed {
			t.Errorf("an edit passes for the move of %q", r.Moves)
		}
	}
}

func FuzzPages(f *testing.F) {
	f.Add("<p>Views: 12<a href='?sid=1'>a</a>"+carousel("a", "b"), "<p>Views: 13 | Today is 1.1.2020<img src=x>", "p")
	f.Fuzz(func(t *testing.T, before, after, selector string) {
		for _, o := range []Options{{Source: true}, {Select: selector}} {
			r, err := comparedWith(t, o, page{body: before}, page{body: after})
			if err == nil && (r.OnlyNoise && !r.Changed || before == after && r.Changed) {
				t.Error(drawn(r))
			}
		}
	})
}
