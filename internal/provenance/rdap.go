package provenance

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/befund/befund/internal/words"
)

// Registration is what an RDAP service says of a domain or an IP address. The dates are as it states them.
type Registration struct {
	Reply
	Subject    string `json:"subject"`
	Registrar  string `json:"registrar,omitempty"`
	Registrant string `json:"registrant,omitempty"`
	Registered string `json:"registered,omitempty"`
	Expires    string `json:"expires,omitempty"`
}

// rdapObject is the part of RFC 9083 that a report prints.
type rdapObject struct {
	ObjectClassName string
	Events          []struct{ EventAction, EventDate string }
	Entities        []struct {
		Roles      []string
		VCardArray []json.RawMessage
	}
}

func askRDAP(ctx context.Context, client *http.Client, base, host string) (*Registration, error) {
	kind, subject := "ip", host
	if _, err := netip.ParseAddr(host); err != nil {
		kind, subject = "domain", registered(host)
	}
	reply, err := get(ctx, client, strings.TrimSuffix(base, "/")+"/"+kind+"/"+subject, "application/rdap+json")
	if err != nil {
		return nil, err
	}
	var object rdapObject
	if json.Unmarshal([]byte(reply.Body), &object) != nil || object.ObjectClassName == "" {
		return nil, words.Error("capture.check.unreadable")
	}
	r := &Registration{Reply: reply, Subject: subject}
	for _, event := range object.Events {
		switch event.EventAction {
		case "registration":
			r.Registered = event.EventDate
		case "expiration":
			r.Expires = event.EventDate
		}
	}
	for _, entity := range object.Entities {
		if slices.Contains(entity.Roles, "registrar") {
			r.Registrar = fullName(entity.VCardArray)
		}
		if slices.Contains(entity.Roles, "registrant") {
			r.Registrant = fullName(entity.VCardArray)
		}
	}
	return r, nil
}

// registered returns the domain that a registry knows. A hosting company's suffix is itself such a domain.
func registered(host string) string {
	suffix, icann := publicsuffix.PublicSuffix(host)
	for !icann && strings.Contains(suffix, ".") {
		_, suffix, _ = strings.Cut(suffix, ".")
		suffix, icann = publicsuffix.PublicSuffix(suffix)
	}
	rest, ok := strings.CutSuffix(host, "."+suffix)
	if !ok {
		return host
	}
	return host[strings.LastIndex(rest, ".")+1:]
}

// fullName returns the property "fn" of a jCard.
func fullName(card []json.RawMessage) (name string) {
	var properties [][]json.RawMessage
	if len(card) == 2 && json.Unmarshal(card[1], &properties) == nil {
		for _, p := range properties {
			if len(p) == 4 && string(p[0]) == `"fn"` {
				_ = json.Unmarshal(p[3], &name)
			}
		}
	}
	return name
}

func (r *Registration) finding() words.Message {
	const unstated = "–"
	return words.New("capture.check.registration", words.Text("endpoint", r.Endpoint), words.Text("subject", r.Subject),
		words.Text("registrant", cmp.Or(r.Registrant, unstated)), words.Text("registrar", cmp.Or(r.Registrar, unstated)),
		words.Text("registered", cmp.Or(r.Registered, unstated)))
}
