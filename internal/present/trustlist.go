package present

import (
	"time"

	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/internal/words"
)

type trustListJSON struct {
	Territory  string    `json:"territory"`
	Sequence   int       `json:"sequence"`
	Issued     time.Time `json:"issued"`
	NextUpdate time.Time `json:"next_update,omitzero"`
	Services   int       `json:"timestamp_services"`
	SHA256     string    `json:"sha256"`
}

// TrustedLists shows a case's trusted lists, and what they say of its authorities.
func (p *Printer) TrustedLists(t *usecase.TrustedLists) error {
	if p.json {
		lists := make([]trustListJSON, len(t.Lists))
		for i, l := range t.Lists {
			lists[i] = trustListJSON{l.Territory, l.Sequence, l.Issued, l.NextUpdate, len(l.Services), l.SHA256}
		}
		return p.object(struct {
			Lists  []trustListJSON `json:"lists"`
			Unused int             `json:"unused"`
			Stamps []stampJSON     `json:"stamps"`
		}{lists, t.Unvouched, p.stamps(t.Stamps)})
	}
	for _, l := range t.Lists {
		id := "trust.show_list"
		if l.OfLists {
			id = "trust.show_list_of_lists"
		}
		p.prose(l.Territory+"  ", p.say(id, words.Count("sequence", l.Sequence), words.Time("issued", l.Issued), words.Count("count", len(l.Services)+len(l.Pointers))))
	}
	if t.Unvouched > 0 {
		p.prose("", p.say("trust.show_unused", words.Count("count", t.Unvouched)))
	} else if len(t.Lists) == 0 {
		p.prose("", p.say("trust.show_none"))
	}
	for _, s := range t.Stamps {
		p.line()
		p.stampLine("", s)
	}
	return nil
}
