package viewer

import (
	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// aboutPage is the finding of befund about.
type aboutPage struct{ *finding.Page }

// StateName returns a state as readers see it.
func (aboutPage) StateName(s coherence.State) words.Message { return finding.StateName(s) }

// States returns all states, from best to worst.
func (aboutPage) States() []coherence.State { return coherence.States() }

func (h *Handler) about(p *page) error {
	want, err := h.want(p)
	if err != nil {
		return err
	}
	choice, err := pick.Root(p.ctx, p.view, want)
	if err != nil {
		return err
	}
	if !pick.Readable(choice.Root) {
		return words.Mark(errNotFound, words.Error("viewer.gap.no_body", words.Text("capture", choice.Root.ID)))
	}
	found, err := h.About(p.ctx, p.view, want)
	p.template, p.Title, p.Body = "about.html", p.T("about"), aboutPage{found}
	return err
}
