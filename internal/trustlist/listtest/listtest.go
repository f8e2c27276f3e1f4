// Package listtest makes trusted lists for tests, and has xmlsec1 sign them.
package listtest

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Operator is someone who signs lists.
type Operator struct {
	// File has the certificate in PEM.
	File        string
	Certificate *x509.Certificate

	key, method string
}

// NewOperator makes a key of the kind "rsa" or "ec" in dir.
func NewOperator(dir, name, kind string) (*Operator, error) {
	o := &Operator{File: filepath.Join(dir, name+".pem"), key: filepath.Join(dir, name+".key"), method: "rsa-sha256"}
	args := []string{"req", "-x509", "-nodes", "-subj", "/CN=" + name, "-keyout", o.key, "-out", o.File, "-newkey", kind}
	if kind == "ec" {
		o.method, args = "ecdsa-sha256", append(args, "-pkeyopt", "ec_paramgen_curve:P-256")
	}
	if out, err := exec.Command("openssl", args...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("openssl: %w: %s", err, out)
	}
	data, err := os.ReadFile(o.File)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(data)
	o.Certificate, err = x509.ParseCertificate(block.Bytes)
	return o, err
}

// List is what a list is to say. The territory "EU" makes a list of lists.
type List struct {
	Territory string
	// Issued is the time of signing unless it is set. The next update is half a year later.
	Issued time.Time
	// Entries come from [Pointer] or [Service].
	Entries []string
}

// Pointer is an entry of the list of lists.
func Pointer(territory, url string, signer *x509.Certificate) string {
	return `<OtherTSLPointer><ServiceDigitalIdentities>` + identity(signer) + `</ServiceDigitalIdentities><TSLLocation>` + url + `</TSLLocation>
<AdditionalInformation><OtherInformation><TSLType>http://uri.etsi.org/TrstSvc/TrustedList/TSLType/EUgeneric</TSLType></OtherInformation>
<OtherInformation><SchemeTerritory>` + territory + `</SchemeTerritory></OtherInformation>
<OtherInformation><more:MimeType>application/vnd.etsi.tsl+xml</more:MimeType></OtherInformation></AdditionalInformation></OtherTSLPointer>`
}

// State is a service's kind, such as "TSA/QTST", and its status from some time on.
type State struct {
	Kind, Status string
	Since        time.Time
}

// Service is an entry of a national list, with its newest state first.
func Service(c *x509.Certificate, states ...State) string {
	state := func(element string, s State, identity string) string {
		return fmt.Sprintf(`<%s><ServiceTypeIdentifier>http://uri.etsi.org/TrstSvc/Svctype/%s</ServiceTypeIdentifier>
<ServiceName><Name xml:lang="de">Prüfdienst</Name><Name xml:lang="en">Test &amp; Time</Name></ServiceName>%s
<ServiceStatus>http://uri.etsi.org/TrstSvc/TrustedList/Svcstatus/%s</ServiceStatus><StatusStartingTime>%s</StatusStartingTime></%[1]s>`,
			element, s.Kind, identity, s.Status, s.Since.UTC().Format(time.RFC3339))
	}
	var history strings.Builder
	for _, s := range states[1:] {
		history.WriteString(state("ServiceHistoryInstance", s, ""))
	}
	return `<TrustServiceProvider><TSPInformation><TSPName><Name xml:lang="en">Test Provider</Name></TSPName></TSPInformation><TSPServices><TSPService>` +
		state("ServiceInformation", states[0], identity(c)) + `<ServiceHistory>` + history.String() + `</ServiceHistory></TSPService></TSPServices></TrustServiceProvider>`
}

func identity(c *x509.Certificate) string {
	return `<ServiceDigitalIdentity><DigitalId><X509Certificate>` + base64.StdEncoding.EncodeToString(c.Raw) + `</X509Certificate></DigitalId></ServiceDigitalIdentity>`
}

const template = `<?xml version="1.0" encoding="UTF-8"?>
<TrustServiceStatusList xmlns="http://uri.etsi.org/02231/v2#" xmlns:more="http://uri.etsi.org/02231/v2/additionaltypes#" Id="list">
<!-- made for a test -->
<SchemeInformation Id="scheme"><TSLSequenceNumber>7</TSLSequenceNumber><TSLType>http://uri.etsi.org/TrstSvc/TrustedList/TSLType/%s</TSLType>
<SchemeTerritory>%s</SchemeTerritory><PointersToOtherTSL>%s</PointersToOtherTSL>
<ListIssueDateTime>%s</ListIssueDateTime><NextUpdate><dateTime>%s</dateTime></NextUpdate></SchemeInformation>
<TrustServiceProviderList>%s</TrustServiceProviderList>
<ds:Signature xmlns:ds="http://www.w3.org/2000/09/xmldsig#"><ds:SignedInfo>
<ds:CanonicalizationMethod Algorithm="http://www.w3.org/2001/10/xml-exc-c14n#"/><ds:SignatureMethod Algorithm="http://www.w3.org/2001/04/xmldsig-more#%s"/>
<ds:Reference URI=""><ds:Transforms><ds:Transform Algorithm="http://www.w3.org/2000/09/xmldsig#enveloped-signature"/><ds:Transform Algorithm="http://www.w3.org/2001/10/xml-exc-c14n#"/></ds:Transforms>
<ds:DigestMethod Algorithm="http://www.w3.org/2001/04/xmlenc#sha256"/><ds:DigestValue/></ds:Reference></ds:SignedInfo>
<ds:SignatureValue/><ds:KeyInfo><ds:X509Data/></ds:KeyInfo></ds:Signature></TrustServiceStatusList>
`

// Sign returns the signed list. Before signing, it replaces each odd one of edits by the one that follows.
func (o *Operator) Sign(l List, edits ...string) ([]byte, error) {
	kind, pointers, services := "EUgeneric", "", strings.Join(l.Entries, "\n")
	if l.Territory == "EU" {
		kind, pointers, services = "EUlistofthelists", services, ""
	}
	if l.Issued.IsZero() {
		l.Issued = time.Now()
	}
	text := fmt.Sprintf(template, kind, l.Territory, pointers, l.Issued.UTC().Format(time.RFC3339),
		l.Issued.AddDate(0, 6, 0).UTC().Format(time.RFC3339), services, o.method)
	cmd := exec.Command("xmlsec1", "--sign", "--id-attr:Id", "TrustServiceStatusList", "--id-attr:Id", "SchemeInformation", "--privkey-pem", o.key+","+o.File, "-")
	var complaints strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.NewReplacer(edits...).Replace(text)), &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("xmlsec1: %w: %s", err, &complaints)
	}
	return out, nil
}
