// Package trustlist reads the EU's trusted lists (ETSI TS 119 612): the Commission's list of lists, and the national
// lists that say which timestamp services are qualified.
//
// [Read] shows only that a list is as its signer made it. Whether that signer may speak for a country is decided by
// [Vouched], from certificates that the verifier brings.
package trustlist

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/xml"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/internal/words"
)

const (
	typeOfLists     = "http://uri.etsi.org/TrstSvc/TrustedList/TSLType/EUlistofthelists"
	typeNational    = "http://uri.etsi.org/TrstSvc/TrustedList/TSLType/EUgeneric"
	qualifiedStamps = "http://uri.etsi.org/TrstSvc/Svctype/TSA/QTST"
	statusGranted   = "http://uri.etsi.org/TrstSvc/TrustedList/Svcstatus/granted"
	mediaType       = "application/vnd.etsi.tsl+xml"
)

// List is a trusted list whose signature is correct.
type List struct {
	// OfLists marks the list of lists, which has Pointers. A national list has Services.
	OfLists   bool
	Territory string
	Sequence  int
	// NextUpdate is zero for a list that has been closed.
	Issued, NextUpdate time.Time
	SHA256             string
	Signer             *x509.Certificate
	Pointers           []Pointer
	// Services are those that are, or once were, listed for qualified timestamps.
	Services []Service
}

// Pointer says where a national list is published, and who may sign it.
type Pointer struct {
	Territory, URL string
	Signers        [][]byte
}

// Service is one entry of a national list.
type Service struct {
	Provider, Name string
	Certificates   [][]byte
	history        []Status // newest first
}

// Status is what a list says of a service from some time on.
type Status struct {
	Since time.Time
	// Granted is true only for a service of the kind TSA/QTST with the status granted.
	Granted bool
	// Name is the last part of the kind and of the status, such as "QTST, withdrawn".
	Name string
}

// At returns the status in force at t, or false if the service was not yet listed.
func (s Service) At(t time.Time) (Status, bool) {
	for _, status := range s.history {
		if !t.Before(status.Since) {
			return status, true
		}
	}
	return Status{}, false
}

type listXML struct {
	XMLName xml.Name `xml:"http://uri.etsi.org/02231/v2# TrustServiceStatusList"`
	Scheme  struct {
		Sequence   int          `xml:"TSLSequenceNumber"`
		Type       string       `xml:"TSLType"`
		Territory  string       `xml:"SchemeTerritory"`
		Issued     string       `xml:"ListIssueDateTime"`
		NextUpdate string       `xml:"NextUpdate>dateTime"`
		Pointers   []pointerXML `xml:"PointersToOtherTSL>OtherTSLPointer"`
	} `xml:"SchemeInformation"`
	Providers []struct {
		Names    []nameXML `xml:"TSPInformation>TSPName>Name"`
		Services []struct {
			Current serviceXML   `xml:"ServiceInformation"`
			History []serviceXML `xml:"ServiceHistory>ServiceHistoryInstance"`
		} `xml:"TSPServices>TSPService"`
	} `xml:"TrustServiceProviderList>TrustServiceProvider"`
}

type pointerXML struct {
	Signers   []string `xml:"ServiceDigitalIdentities>ServiceDigitalIdentity>DigitalId>X509Certificate"`
	URL       string   `xml:"TSLLocation"`
	Type      string   `xml:"AdditionalInformation>OtherInformation>TSLType"`
	Territory string   `xml:"AdditionalInformation>OtherInformation>SchemeTerritory"`
	MediaType string   `xml:"AdditionalInformation>OtherInformation>MimeType"`
}

type serviceXML struct {
	Type         string    `xml:"ServiceTypeIdentifier"`
	Names        []nameXML `xml:"ServiceName>Name"`
	Certificates []string  `xml:"ServiceDigitalIdentity>DigitalId>X509Certificate"`
	Status       string    `xml:"ServiceStatus"`
	Since        string    `xml:"StatusStartingTime"`
}

type nameXML struct {
	Lang string `xml:"lang,attr"`
	Text string `xml:",chardata"`
}

var territoryCode = regexp.MustCompile(`^[A-Z]{2}$`)

// Read checks a list's signature, and then reads only the bytes that the signature covers.
func Read(data []byte) (*List, error) {
	covered, signer, err := checkSignature(data)
	if err != nil {
		return nil, err
	}
	var x listXML
	if xml.Unmarshal(covered, &x) != nil {
		return nil, words.Error("trust.list_foreign")
	}
	kind, sum := trim(x.Scheme.Type), sha256.Sum256(data)
	l := &List{
		OfLists: kind == typeOfLists, Territory: trim(x.Scheme.Territory), Sequence: x.Scheme.Sequence,
		SHA256: hex.EncodeToString(sum[:]), Signer: signer,
	}
	if !l.OfLists && kind != typeNational || !territoryCode.MatchString(l.Territory) {
		return nil, words.Error("trust.list_foreign")
	}
	if l.Issued, err = readTime(x.Scheme.Issued); err != nil {
		return nil, err
	}
	if trim(x.Scheme.NextUpdate) != "" {
		if l.NextUpdate, err = readTime(x.Scheme.NextUpdate); err != nil {
			return nil, err
		}
	}
	if l.Issued.Before(signer.NotBefore) || l.Issued.After(signer.NotAfter) {
		return nil, words.Error("trust.list_signer_lapsed")
	}
	if l.OfLists {
		l.addPointers(x.Scheme.Pointers)
		return l, nil
	}
	for _, p := range x.Providers {
		for _, s := range p.Services {
			if err := l.addService(english(p.Names), append([]serviceXML{s.Current}, s.History...)); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func (l *List) addPointers(pointers []pointerXML) {
	for _, p := range pointers {
		if trim(p.Type) == typeNational && trim(p.MediaType) == mediaType && territoryCode.MatchString(trim(p.Territory)) {
			l.Pointers = append(l.Pointers, Pointer{Territory: trim(p.Territory), URL: trim(p.URL), Signers: decodeAll(p.Signers)})
		}
	}
}

// addService takes a service's current state, followed by its history.
func (l *List) addService(provider string, states []serviceXML) error {
	if !slices.ContainsFunc(states, func(s serviceXML) bool { return trim(s.Type) == qualifiedStamps }) {
		return nil
	}
	service := Service{Provider: provider, Name: english(states[0].Names), Certificates: decodeAll(states[0].Certificates)}
	for _, s := range states {
		since, err := readTime(s.Since)
		if err != nil {
			return err
		}
		service.history = append(service.history, Status{
			Since: since, Granted: trim(s.Type) == qualifiedStamps && trim(s.Status) == statusGranted,
			Name: lastPart(s.Type) + ", " + lastPart(s.Status),
		})
	}
	slices.SortStableFunc(service.history, func(a, b Status) int { return b.Since.Compare(a.Since) })
	l.Services = append(l.Services, service)
	return nil
}

func trim(s string) string { return strings.TrimSpace(s) }

func lastPart(uri string) string { return short(uri[strings.LastIndex(uri, "/")+1:]) }

// short bounds what a list adds to a sentence.
func short(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	return string(runes[:min(len(runes), 200)])
}

func english(names []nameXML) string {
	if len(names) == 0 {
		return ""
	}
	return short(names[max(0, slices.IndexFunc(names, func(n nameXML) bool { return strings.EqualFold(n.Lang, "en") }))].Text)
}

func readTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, trim(text))
	if err != nil || t.UTC().Year() < 1 || t.UTC().Year() > 9999 {
		return time.Time{}, words.Error("trust.list_date", words.Text("text", short(text)))
	}
	return t.UTC(), nil
}

// Vouched returns, by territory, the newest list that the anchors stand behind: one that an anchor signed, or a
// national list signed by someone whom the newest such list of lists names for that country.
func Vouched(lists []*List, anchors []*x509.Certificate) []*List {
	anchored := func(l *List) bool { return slices.ContainsFunc(anchors, l.Signer.Equal) }
	var top *List
	for _, l := range lists {
		if l.OfLists && anchored(l) && l.supersedes(top) {
			top = l
		}
	}
	newest := map[string]*List{}
	for _, l := range lists {
		if !l.OfLists && (anchored(l) || top != nil && top.Appoints(l)) && l.supersedes(newest[l.Territory]) {
			newest[l.Territory] = l
		}
	}
	vouched := slices.SortedFunc(maps.Values(newest), func(a, b *List) int { return strings.Compare(a.Territory, b.Territory) })
	if top != nil {
		vouched = slices.Insert(vouched, 0, top)
	}
	return vouched
}

func (l *List) supersedes(other *List) bool {
	return other == nil || l.Issued.After(other.Issued) || l.Issued.Equal(other.Issued) && l.Sequence > other.Sequence
}

// Appoints reports whether l names the signer of a national list for that list's country.
func (l *List) Appoints(national *List) bool {
	return !national.OfLists && slices.ContainsFunc(l.Pointers, func(p Pointer) bool {
		return p.Territory == national.Territory &&
			slices.ContainsFunc(p.Signers, func(der []byte) bool { return bytes.Equal(der, national.Signer.Raw) })
	})
}

// Reaches reports whether the list can speak of the time t: it was issued later, or was not yet due for an update.
func (l *List) Reaches(t time.Time) bool { return !t.After(l.Issued) || t.Before(l.NextUpdate) }
