package finding

import (
	"slices"
	"strconv"
	"strings"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/origin"
	"github.com/befund/befund/internal/words"
)

// conclude draws the outcome, and the sentence that says no more than it.
func (p *Page) conclude(a *Affected) {
	subject := words.Part("subject", a.subject())
	if a.Presence == origin.Absent {
		a.Outcome, a.Conclusion = p.concludeAbsent(a, subject)
		return
	}
	if a.Presence == origin.Lacking {
		a.Outcome, a.Conclusion = IsAffected, words.New("affected.closing.lacking", subject)
		return
	}
	var bound words.Message
	a.Outcome, bound = p.bound(a)
	from, sight := words.Part("origin", p.originOf(a)), words.Part("sight", p.sightOf(a))
	a.Conclusion = words.New("affected.closing.plain", subject, from, sight)
	if !bound.IsZero() {
		a.Conclusion = words.New("affected.closing.bounded", subject, from, sight, words.Part("bound", bound))
	}
}

func (a *Affected) subject() words.Message {
	if a.Text == "" {
		return words.New("affected.subject_file", words.Text("url", a.URL))
	}
	const longest = 80
	text := []rune(strings.Join(strings.Fields(a.Text), " "))
	if len(text) > longest {
		text = append(text[:longest], []rune(" […]")...)
	}
	return words.New("affected.subject_passage", words.Text("text", string(text)))
}

func (p *Page) concludeAbsent(a *Affected, subject words.Arg) (Outcome, words.Message) {
	switch {
	case a.Best != nil && a.Best.Presence != origin.Absent:
		return IsAffected, words.New("affected.closing.only_in", subject, words.Part("replay", BestSupported.Name()))
	case a.Without != nil && a.Without.Presence != origin.Absent:
		return IsAffected, words.New("affected.closing.only_in", subject, words.Part("replay", WithoutDoubtful.Name()))
	}
	c := p.Coherence
	open := slices.ContainsFunc(c.Elements, func(e coherence.Element) bool {
		return p.unsettled(e) && (pervasive(e) || e.Kind == "frame" || e.Kind == "object")
	})
	cut := slices.ContainsFunc(c.Elements, func(e coherence.Element) bool { return e.Partial }) ||
		slices.ContainsFunc(c.Warnings, func(w coherence.Warning) bool {
			return slices.Contains([]string{"root-partial", "root-status", "unsearched", "too-many"}, w.Kind)
		})
	switch {
	case open || cut || len(a.Unread) > 0 || c.HTML && !p.Rendering.whole():
		return NotFound, words.New("affected.closing.absent_open", subject)
	case a.Text == "":
		return NotFound, words.New("affected.closing.absent_file", subject)
	}
	return NotFound, words.New("affected.closing.absent", subject)
}

// turns reports whether leaving out the elements in doubt changes whether it is seen.
func (a *Affected) turns() bool {
	return a.Without != nil && a.Without.shows() != (a.Presence == origin.Shown)
}

// bound returns the outcome, and the clause that limits what follows from it.
func (p *Page) bound(a *Affected) (Outcome, words.Message) {
	clause := func(name string) words.Message { return words.New("affected.bound." + name) }
	worst, _ := a.Worst()
	shown, seen := a.Presence == origin.Shown, a.Presence == origin.Shown || a.Presence == origin.Written
	// A replay that shows it from sound sources alone clears any other.
	cleared := a.Without.shows() && a.Without.Sound
	doubted := (worst.InDoubt || worst.State == coherence.Missing) && !cleared
	switch best := a.Best; {
	case best != nil && best.shows() && !shown:
		return IsAffected, clause("best_shows")
	case best != nil && seen && best.Presence != origin.Shown && best.Presence != origin.Written:
		return IsAffected, clause("best_lacks")
	case best != nil && best.Presence == a.Presence && best.Sound && (doubted || a.turns() && !usesDoubtfulCode(p.Best.page)):
		return Undecided, clause("best_agrees")
	case doubted && worst.Possible && !a.turns():
		return Undecided, clause("not_belonged")
	case doubted:
		return IsAffected, clause("not_belonged")
	case a.turns():
		return IsAffected, clause("not_seen")
	case a.Presence == origin.Written && p.Coherence.HTML, !a.Sound() && !p.Rendering.Live() && p.Without == nil && p.unsettledCode() > 0:
		return Undecided, words.Message{}
	case p.Rendering.Visit != nil && p.Rendering.Visit.Partial, p.Without != nil && (a.Without == nil || p.Without.Remaining > 0):
		return Undecided, clause("unchecked")
	}
	if n := p.unsettledCode(); n > 0 && !p.Rendering.Live() && a.Presence != origin.Comment && a.Presence != origin.Linked {
		return Unaffected, words.New("affected.bound.unknown_code", words.Count("count", n))
	}
	return Unaffected, words.Message{}
}

func usesDoubtfulCode(page *coherence.Page) bool {
	return slices.ContainsFunc(page.Elements, func(e coherence.Element) bool { return e.Asked && e.InDoubt() && pervasive(e) })
}

// unsettledCode counts the stylesheets, scripts and data of which the state at the root's time is not known.
func (p *Page) unsettledCode() (count int) {
	for _, e := range p.Coherence.Elements {
		if p.unsettled(e) && pervasive(e) && e.Kind != "font" {
			count++
		}
	}
	return count
}

// originOf names the source that is least tied to the page's time.
func (p *Page) originOf(a *Affected) words.Message {
	worst, ok := a.Worst()
	if !ok || len(a.Unexplained) > 0 && !worst.InDoubt {
		return words.New("affected.origin.unexplained")
	}
	url, dated := words.Text("url", worst.URL), words.Part("dated", Dated(worst))
	several := slices.ContainsFunc(a.Sources, func(s origin.Source) bool { return s.Capture != worst.Capture })
	switch {
	case worst.State == "" && a.Text == "":
		return words.New("affected.origin.is_root", words.Time("captured", p.Root.Captured))
	case worst.State == "":
		return words.New("affected.origin.root", words.Time("captured", p.Root.Captured))
	case a.Text == "" && worst.Capture == a.Sources[0].Capture:
		return words.New("affected.origin.file", dated)
	case a.Text == "":
		return words.New("affected.origin.through", url, dated)
	case worst.Possible:
		return words.New("affected.origin.possible", url, dated)
	case several || len(a.Unexplained) > 0:
		return words.New("affected.origin.partly", url, dated)
	}
	return words.New("affected.origin.single", url, dated)
}

// Dated gives the time and verdict of a source other than the root.
func Dated(s origin.Source) words.Message {
	state := StateName(s.State)
	if s.InDoubt && s.State == coherence.Coherent {
		state = words.New("affected.coherent_but_late")
	}
	id := "affected.dated.after"
	switch delta := s.Delta(); {
	case s.Captured == nil:
		return words.New("affected.dated.missing")
	case delta == 0:
		id = "affected.dated.with"
	case delta < 0:
		id = "affected.dated.before"
	}
	return words.New(id, words.Span("gap", s.Delta()), words.Part("state", state))
}

func (p *Page) sightOf(a *Affected) words.Message {
	name := string(a.Presence)
	switch {
	case a.Presence == origin.Written && !p.Coherence.HTML:
		name = "document"
	case a.Presence != origin.Shown && a.turns():
		name = "hidden_only"
	case a.Presence != origin.Shown && a.Presence != origin.Hidden:
	case p.Rendering.Live():
		name += "_live"
	case p.Rendering.Visit == nil:
		name += "_markup"
	case a.turns():
		name += "_only"
	case a.Without != nil:
		name += "_both"
	}
	return words.New("affected.sight." + name)
}

// Observations are the steps that lead to the conclusion, apart from the sources.
func (p *Page) Observations(a *Affected) (sentences []words.Message) {
	say := func(m words.Message) { sentences = append(sentences, m) }
	for _, part := range a.Unexplained[:min(len(a.Unexplained), maxListed)] {
		say(words.New("affected.unexplained", words.Text("words", part)))
	}
	if a.Count > 1 {
		say(words.New("affected.several_places", words.Count("count", a.Count)))
	}
	main := words.New("affected.in_replay")
	switch v := p.Rendering.Visit; {
	case v == nil:
		main = words.New("affected.in_bytes")
	case p.Rendering.Live():
		main = words.New("affected.in_visit")
	}
	sentences = append(sentences, observed(main, Countercheck{Presence: a.Presence, Conceal: a.Conceal, Near: a.Near})...)
	if v := p.Rendering.Visit; a.Presence == origin.Shown && a.Stage != "" && a.Stage != v.Last().Stage {
		say(words.New("affected.earlier_view"))
	}
	if a.Without != nil {
		where := words.New("affected.in_without", words.Count("count", len(p.Without.Elements)), words.Text("numbers", numberList(p.Without.Elements)))
		sentences = append(sentences, observed(where, *a.Without)...)
	}
	switch {
	case p.Without != nil && p.Without.Remaining > 0:
		say(words.New("affected.remaining", words.Count("count", p.Without.Remaining)))
	case p.Without != nil || !p.Coherence.HTML || p.Rendering.Live():
	case p.Rendering.Visit == nil:
		say(words.New("affected.no_browser"))
	default:
		say(words.New("affected.nothing_to_omit"))
	}
	if a.Best != nil {
		sentences = append(sentences, observed(words.New("affected.in_best"), *a.Best)...)
	}
	return append(sentences, a.Unread...)
}

func observed(where words.Message, c Countercheck) []words.Message {
	what := words.New("affected.presence." + string(c.Presence))
	if c.Conceal != "" {
		what = words.New("affected.hidden_by", words.Part("how", words.New("affected.conceal."+string(c.Conceal))))
	}
	sentences := []words.Message{words.New("affected.observed", words.Part("where", where), words.Part("what", what))}
	if c.Near != "" {
		sentences = append(sentences, words.New("affected.near", words.Text("text", c.Near)))
	}
	return sentences
}

// Contribution says how a source takes part, and with which words.
func Contribution(s origin.Source) words.Message {
	way := words.New("affected.way." + string(s.Way))
	switch parts := words.Part("words", quotedList(abridge(s.Words))); {
	case len(s.Words) == 0:
		return words.New("affected.source_plain", words.Part("way", way))
	case s.Possible:
		return words.New("affected.source_possible", words.Part("way", way), parts)
	default:
		return words.New("affected.source_words", words.Part("way", way), parts)
	}
}

// maxListed is how many items a sentence names.
const maxListed = 12

func numberList(numbers []int) string {
	var list []string
	for _, n := range numbers[:min(len(numbers), maxListed)] {
		list = append(list, strconv.Itoa(n))
	}
	if len(numbers) > maxListed {
		list = append(list, "…")
	}
	return strings.Join(list, ", ")
}

func quotedList(texts []string) (list words.Message) {
	for _, text := range slices.Backward(texts) {
		if item := words.New("affected.quoted", words.Text("text", text)); list.IsZero() {
			list = item
		} else {
			list = words.New("affected.list", words.Part("first", item), words.Part("rest", list))
		}
	}
	return list
}
