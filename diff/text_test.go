package diff

import (
	"fmt"
	"math"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"github.com/befund/befund/internal/markup"
)

func plain(text string) side {
	return side{words: splitWords(markup.PlainText(validUTF8(text)), math.MaxInt)}
}

func drawn(r *Result) string {
	marks := map[Op]string{Same: "%s", Added: "{+%s}", Removed: "[-%s]", Uncompared: "<?%s>"}
	var lines []string
	for _, line := range r.Lines() {
		text := ""
		for _, p := range line {
			bare := strings.TrimPrefix(p.Text, " ")
			text += p.Text[:len(p.Text)-len(bare)] + fmt.Sprintf(marks[p.Op], bare)
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

func TestRedline(t *testing.T) {
	for _, c := range [][3]string{
		{"costs 1.299,00 €.", "costs 1.299,50 €.", "costs [-1.299,00] {+1.299,50} €."},
		{"1 299,00 € at 9:30", "2 299,00 € at 9:45", "[-1 299,00] {+2 299,00} € at [-9:30] {+9:45}"},
		{"is 1 000 000", "is 1 000 001", "is [-1 000 000] {+1 000 001}"},
		{"at -5 °C", "at 5 °C", "at [--5] {+5} °C"},
		{"views (4099)/Comments", "views (4116)/Comments", "views ([-4099] {+4116})/Comments"},
		{"an e-mail, don't", "an e-book, do", "an [-e-mail] {+e-book}, [-don't] {+do}"},
		{"M\xfcller", "M\xf6ller", "[-Müller]\n{+Möller}"},
		{"价格是100元", "价格是200元", "价格是[-100] {+200}元"},
		{"新しいカメラです", "新しいカメラマンです", "新しい[-カメラ] {+カメラマン}です"},
		{"a\nold b\nc", "a\nb\nc", "a\n[-old] b\nc"},
		{"a\nold\nc", "a\nc", "a\n[-old]\nc"},
		{"the cat sat.\nthe dog sat.\nend", "the dog sat.\nend", "[-the cat sat.]\nthe dog sat.\nend"},
		{"a\nb a\nx", "a b\na\ny", "a b\na\n[-x]\n{+y}"},
		{"", "new", "{+new}"},
	} {
		if got := drawn(Text(c[0], c[1])); got != c[2] {
			t.Errorf("%q to %q:\n got %q\nwant %q", c[0], c[1], got, c[2])
		}
	}
}

// checkRebuilds holds that the redline has all words of both versions, in order, and nothing else.
func checkRebuilds(t *testing.T, before, after string) *Result {
	t.Helper()
	r := Text(before, after)
	texts := func(s string) (out []string) {
		for _, w := range plain(s).words {
			out = append(out, w.text)
		}
		return out
	}
	for without, want := range map[Op]string{Added: before, Removed: after} {
		var got strings.Builder
		for _, p := range r.Pieces {
			if p.Op != without {
				got.WriteString(strings.ReplaceAll(p.Text, " ", ""))
			}
		}
		if got.String() != strings.Join(texts(want), "") {
			t.Fatalf("%.200q to %.200q: the redline %.200q does not rebuild both", before, after, drawn(r))
		}
	}
	if r.Changed == slices.Equal(texts(before), texts(after)) {
		t.Fatalf("%.200q to %.200q: changed is %v", before, after, r.Changed)
	}
	return r
}

// prose returns words of a vocabulary in which a few are common, with a line break after every so many.
func prose(rng *rand.Rand, n int, vocabulary uint64, perLine int) []string {
	zipf := rand.NewZipf(rng, 1.1, 1, vocabulary)
	text := make([]string, n)
	for i := range text {
		if text[i] = fmt.Sprintf("w%d ", zipf.Uint64()); rng.Intn(perLine) == 0 {
			text[i] += "\n"
		}
	}
	return text
}

func TestRandomTextsAreRebuilt(t *testing.T) {
	rng := rand.New(rand.NewSource(1))
	parts := []string{"a", "b", "1", "000", "-", ".", " ", " ", "\n", "字"}
	text := func() (s string) {
		for range rng.Intn(30) {
			s += parts[rng.Intn(len(parts))]
		}
		return s
	}
	for range 3000 {
		checkRebuilds(t, text(), text())
	}
}

func TestFewEditsInLongTextsAreFoundExactly(t *testing.T) {
	for _, c := range []struct {
		vocabulary uint64
		perLine    int
	}{{50_000, 12}, {50_000, 1 << 30}, {3, 1 << 30}, {20, 1}} {
		text := prose(rand.New(rand.NewSource(2)), 60_000, c.vocabulary, c.perLine)
		edited := slices.Clone(text)
		for i := 100; i < len(text); i += 6000 {
			edited[i] = "new "
		}
		for _, after := range []string{strings.Join(edited, ""), strings.ReplaceAll(strings.Join(edited, ""), "\n", "")} {
			r := checkRebuilds(t, strings.Join(text, ""), after)
			if len(r.Added) != 10 || len(strings.Fields(strings.Join(r.Removed, " "))) != 10 || r.Qualified {
				t.Errorf("%+v: %d added, %d removed, notes %v", c, len(r.Added), len(r.Removed), r.Notes)
			}
		}
	}
}

func unrelated(n int) (before, after string) {
	rng := rand.New(rand.NewSource(3))
	return strings.Join(prose(rng, n, 50_000, 12), ""), strings.Join(prose(rng, n, 50_000, 12), "")
}

func TestRegionsTooLargeToCompareAreNoted(t *testing.T) {
	r := checkRebuilds(t, "x "+strings.Repeat("a b ", 5000)+"y", "x "+strings.Repeat("b b a ", 5000)+"y")
	if !r.Qualified || r.Notes[0].ID != "diff.coarse" || r.Pieces[0].Op != Same {
		t.Errorf("got the notes %v", r.Notes)
	}
	before, after := unrelated(30_000)
	if first, second := checkRebuilds(t, before, after), Text(before, after); !slices.Equal(first.Pieces, second.Pieces) {
		t.Error("two runs differ")
	}
}

func FuzzText(f *testing.F) {
	f.Add("a 1 000,5\n-5 字", "a\n2 000,5 5 カ\xff")
	f.Fuzz(func(t *testing.T, before, after string) { checkRebuilds(t, before, after) })
}

func BenchmarkUnrelatedMegabytes(b *testing.B) {
	before, after := unrelated(230_000)
	b.SetBytes(int64(len(before)))
	for b.Loop() {
		Text(before, after)
	}
}
