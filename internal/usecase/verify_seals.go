package usecase

import (
	"slices"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/pades"
	"github.com/befund/befund/internal/words"
)

// sealCheck verifies the timestamps and signatures of one PDF, and what was added to it.
type sealCheck struct {
	*Verification
	file  *pades.File
	trust *stamp.Trust
	// from is the length of the document itself; only seals and validation data may follow.
	from int64
}

func (c sealCheck) run() error {
	c.trust = c.trust.With(c.file.Store().All()...)
	for _, seal := range c.file.Stamps {
		for _, fault := range seal.Faults {
			c.fail("pdf", fault)
		}
		result, err := stamp.Verify(seal.Token, seal.Covered(), c.trust, time.Now())
		if err != nil {
			return err
		}
		c.weighInSteps(evidence.Stamp{File: evidence.File{Path: c.Path}, Result: result})
	}
	for _, seal := range c.file.Signatures {
		if err := c.signature(seal); err != nil {
			return err
		}
	}
	additions, fault := c.file.Since(c.from)
	if !fault.IsZero() && c.file.Trailing > 0 {
		c.fail("coverage", words.New("run.pdf_appended", words.Count("count", c.file.Trailing)))
	}
	if !fault.IsZero() {
		c.fail("coverage", fault)
	}
	if c.damaged {
		return nil
	}
	for _, a := range additions {
		c.list(a)
	}
	if n := len(c.file.Stamps); n > 0 && c.file.Trailing == 0 {
		c.pass("coverage", words.New("run.pdf_covered"))
	} else if n > 0 {
		c.pass("coverage", words.New("trust.pdf_only_seals", words.Count("count", c.file.Trailing)))
	}
	return nil
}

func (c sealCheck) signature(seal pades.Seal) error {
	// A signature's own time is only claimed. It is judged at that of the first trusted stamp over it.
	at := time.Now()
	for i, s := range slices.Backward(c.file.Stamps) {
		if s.End() > seal.End() && c.Stamps[i].Verdict == stamp.Trusted {
			at = c.Stamps[i].Time
		}
	}
	found, err := stamp.VerifySignature(seal.Token, seal.Covered(), c.trust, at)
	if err != nil {
		return err
	}
	if len(seal.Faults) > 0 {
		found.Verdict, found.Reason = stamp.Invalid, seal.Faults[0]
	}
	signed := words.Part("signed", words.New("trust.pdf_signed", words.Text("signer", found.Signer), words.Text("issuer", found.Issuer), words.Text("sha256", found.SHA256)))
	switch bad := words.New("trust.pdf_signature_bad", words.Part("reason", found.Reason)); {
	case found.Verdict == stamp.Trusted:
		c.pass("signed", words.New("trust.pdf_signed_trusted", signed))
	case found.Verdict == stamp.Untrusted:
		c.pass("signed", words.New("trust.pdf_signed_unknown", signed, words.Part("reason", found.Reason)))
	case seal.End() <= c.from:
		// It is part of what was stamped, whatever it is worth.
		c.Warnings = append(c.Warnings, bad)
	default:
		c.fail("signed", bad)
	}
	return nil
}

func (c sealCheck) list(a pades.Addition) {
	offset := words.Count("offset", a.Start)
	switch {
	case a.Seal == nil:
	case !a.Seal.IsStamp():
		c.pass("addition", words.New("trust.pdf_added_signature", offset))
	case a.Seal.End() == c.file.Stamps[0].End():
		return // the document's own timestamp, with its validation data
	default:
		c.pass("addition", words.New("trust.pdf_added_stamp", offset))
	}
	if a.ValidationData > 0 {
		c.pass("addition", words.New("trust.pdf_added_data", offset, words.Count("count", a.ValidationData)))
	}
	if a.Page > 0 {
		c.Warnings = append(c.Warnings, words.New("trust.pdf_visible", words.Count("page", a.Page), offset))
	}
}
