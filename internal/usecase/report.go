package usecase

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/version"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/report"
)

// Issued is a report as it went into the case.
type Issued struct {
	*report.Report
	// Filed is the report's own custody entry.
	Filed evidence.Entry
	// Path is where the PDF was written: the file asked for, or else the copy in the case.
	Path   string
	SHA256 string
	report.Summary
}

// Report answers a question from evidence that it has checked itself, and issues the stamped PDF. A copy goes to the
// file out, if that is given.
func (r *Run) Report(ctx context.Context, ask Ask, out string) (*Issued, error) {
	return r.ReportOn(ctx, ask, Subject{}, out)
}

// ReportOn is [Run.Report], and also says whether the subject is affected by the doubts about the page.
func (r *Run) ReportOn(ctx context.Context, ask Ask, subject Subject, out string) (*Issued, error) {
	if err := cmp.Or(ask.namesPage(), subject.check(), r.checkOutput(out, ask.Sources.Imports)); err != nil {
		return nil, err
	}
	ask.page = true
	q, err := r.prepare(ctx, ask)
	if err != nil {
		return nil, err
	}
	q.Text, q.Element = subject.Text, subject.Element
	findings, chain, err := r.find(ctx, q)
	if err != nil {
		return nil, err
	}
	stamps, err := r.vouch(ctx, chain)
	if err != nil {
		return nil, err
	}
	head := chain.Head()
	issued := &Issued{Report: &report.Report{
		Format: report.Format, ID: evidence.NewReportID(), Issued: time.Now().UTC().Truncate(time.Second), Tool: version.Tool(),
		Lang: string(r.settings.Lang), Case: head.Case, Entry: head.Number, Head: head.SHA256, Question: q, Findings: findings, Stamps: stamps,
	}}
	pdf, err := r.set(ctx, issued.Report)
	if err != nil {
		return nil, err
	}
	if issued.Summary, err = issued.Summarise(r.c); err != nil {
		return nil, err
	}
	if err := r.issue(ctx, issued, pdf); err != nil {
		return nil, err
	}
	if out == "" {
		return issued, nil
	}
	if err := writeOutput(out, pdf); err != nil {
		return nil, words.Error("run.copy_failed", words.Text("path", issued.Path), words.Cause(err))
	}
	issued.Path = out
	return issued, nil
}

// maxRounds bounds how often a report starts again because another process has added captures meanwhile.
const maxRounds = 5

// find returns the findings, and the chain up to the entry at which they hold. That includes their renderings.
func (r *Run) find(ctx context.Context, q finding.Question) (*finding.Findings, evidence.Chain, error) {
	c, err := r.readable()
	if err != nil {
		return nil, nil, err
	}
	view, release, err := c.Audit(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	for range maxRounds {
		findings, err := finding.Answer(ctx, view, &renderings{run: r, chain: view.Chain()}, q)
		if err != nil {
			return nil, nil, err
		}
		answered, last := len(view.Chain()), len(view.Chain())
		for _, p := range findings.Pages() {
			for _, made := range p.Renderings() {
				if made.Visit == nil || made.ID != "" {
					continue
				}
				if made.ID, err = r.file(ctx, p.Root, made.Visit, string(made.Variant)); err != nil {
					return nil, nil, err
				}
				last = r.written
			}
		}
		if last == answered {
			return findings, view.Chain(), nil
		}
		if view, err = view.Latest(ctx); err != nil {
			return nil, nil, err
		}
		chain := view.Chain()[:last]
		if !slices.ContainsFunc(chain[answered:], func(e evidence.Entry) bool { return len(e.FilesOf(evidence.RoleRecords)) > 0 }) {
			return findings, chain, nil
		}
	}
	return nil, nil, words.Error("run.case_busy")
}

// vouch checks the whole case and has it stamped. It returns the stamps over the entries of chain.
func (r *Run) vouch(ctx context.Context, chain evidence.Chain) ([]evidence.Stamp, error) {
	v, err := evidence.Verify(ctx, os.DirFS(r.c.Dir()), r.verifyOptions())
	if err != nil {
		return nil, err
	}
	for _, c := range v.Checks {
		if !c.OK {
			return nil, words.Mark(evidence.ErrDamaged, words.Error("case.damaged", words.Part("what", c.Detail)))
		}
	}
	stamps := v.Stamps
	if !r.unanswered && !slices.ContainsFunc(stamps, func(s evidence.Stamp) bool { return s.Entry >= len(chain) }) {
		fresh, err := r.stampHead(ctx)
		if err != nil {
			return nil, err
		}
		stamps = append(stamps, fresh...)
	}
	// If another process has added entries, the first stamp that covers the head is over one of those.
	end := len(chain)
	if i := slices.IndexFunc(stamps, func(s evidence.Stamp) bool { return s.Entry >= len(chain) }); i >= 0 {
		end = stamps[i].Entry
	}
	return slices.DeleteFunc(stamps, func(s evidence.Stamp) bool { return s.Entry > end }), nil
}

func (r *Run) issue(ctx context.Context, issued *Issued, pdf []byte) error {
	findings, err := issued.JSON()
	if err != nil {
		return err
	}
	d, err := r.c.Begin(ctx)
	if err != nil {
		return err
	}
	defer d.Discard()
	if err := d.Add(".pdf", evidence.RoleReport, pdf); err != nil {
		return err
	}
	if err := d.Add(".json", evidence.RoleFindings, findings); err != nil {
		return err
	}
	if issued.Filed, err = d.CommitReport(issued.ID, issued.Question.URL); err != nil {
		return err
	}
	r.wrote(issued.Filed)
	filed := issued.Filed.FilesOf(evidence.RoleReport)[0]
	issued.Path, issued.SHA256 = filepath.Join(r.c.Dir(), filepath.FromSlash(filed.Path)), filed.SHA256
	return nil
}
