// Package dating finds by when a passage, a file or a page is shown to have been public.
//
// Every capture of a URL is judged, since a passage may come, go and come back; each distinct version is read once.
// What could not be read is never taken for absent. The rules are set out in docs/dating.md.
package dating

import (
	"context"
	"iter"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/claims"
	"github.com/befund/befund/internal/passage"
	"github.com/befund/befund/internal/when"
	"github.com/befund/befund/internal/words"
)

// Rules is the version of the rules. It changes whenever the same captures could get another finding.
const Rules = "1"

// Question is what is to be dated. With neither Text nor File, it is the page as such.
type Question struct {
	// URL is empty only where a file is looked for in the whole case. Match widens it to a search.
	URL    string         `json:"url"`
	Match  evidence.Match `json:"match,omitempty"`
	Source string         `json:"source,omitempty"`
	Text   string         `json:"text,omitempty"`
	File   *File          `json:"file,omitempty"`
	// Before is the period before whose start the matter must have been public.
	Before when.Period `json:"before,omitzero"`
}

// File is a file known by its hashes. SHA-1 serves only to recognise it in an archive's index.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	SHA1   string `json:"sha1"`
}

// Scope returns the URLs that the question is about.
func (q Question) Scope() evidence.Scope { return evidence.Scope{URL: q.URL, Match: q.Match} }

// Searches reports whether the question is about many URLs.
func (q Question) Searches() bool { return q.Match != "" || q.URL == "" }

// State is what one capture shows of the matter.
type State string

// The states.
const (
	Shown  State = "shown"
	Absent State = "absent"
	// Unreadable means that the capture cannot settle the matter, and Unread that nobody has fetched it.
	Unreadable State = "unreadable"
	Unread     State = "unread"
)

// Name is the state as readers see it.
func (s State) Name() words.Message { return words.New("date.state." + string(s)) }

// Sighting is a capture on which the answer rests.
type Sighting struct {
	Capture evidence.Capture `json:"capture"`
	// Own is true if this system recorded the capture itself.
	Own bool `json:"own,omitempty"`
	// ByDigest is true if the capture is only listed, and counts because its digest is that of a known content.
	ByDigest bool `json:"by_digest,omitempty"`
	// Read is the capture whose body was read for it. It is nil for a file that is known only from an index.
	Read  *evidence.Capture `json:"read,omitempty"`
	Title string            `json:"title,omitempty"`
	// Matches counts the places of the passage, and Places has the first few.
	Matches int     `json:"matches,omitempty"`
	Places  []Place `json:"places,omitempty"`
	// Conflict says how the server's own dates contradict the capture time.
	Conflict words.Message `json:"conflict,omitzero"`
	// Notes are its other weaknesses.
	Notes []words.Message `json:"notes,omitempty"`
}

// Time returns the capture time, or nil for no sighting.
func (s *Sighting) Time() *time.Time {
	if s == nil {
		return nil
	}
	return &s.Capture.Captured
}

// Place is a passage in its context.
type Place struct {
	passage.Excerpt
	// Page counts from 1 in a PDF file, and is 0 elsewhere.
	Page int `json:"page,omitempty"`
}

// Interval is a run of captures in one state. It says nothing of the time between them.
type Interval struct {
	State State     `json:"state"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
	// First and Last are the IDs of the captures at its ends.
	First    string `json:"first"`
	Last     string `json:"last"`
	Captures int    `json:"captures"`
	// ByDigest counts those of them that are only listed.
	ByDigest int `json:"by_digest,omitempty"`
	// Reason says why they are unreadable.
	Reason words.Message `json:"reason,omitzero"`
}

// Version is one content, by the first of its captures.
type Version struct {
	Capture  evidence.Capture `json:"capture"`
	Captures int              `json:"captures"`
}

// Trace is a version in which the passage does not count as shown, although it, or something like it, is there.
type Trace struct {
	Version
	// Where is "near", "hidden", "metadata", "comment", "script" or "unreliable".
	Where string        `json:"where"`
	Place Place         `json:"place"`
	Near  *passage.Near `json:"near,omitempty"`
}

// Counts are numbers of captures, and of the distinct versions that were read.
type Counts struct {
	Shown      int `json:"shown"`
	Absent     int `json:"absent"`
	Unreadable int `json:"unreadable"`
	Unread     int `json:"unread"`
	ByDigest   int `json:"by_digest"`
	Versions   int `json:"versions_read"`
}

// Captures returns the number of captures that were judged.
func (c Counts) Captures() int { return c.Shown + c.Absent + c.Unreadable + c.Unread }

// Verdict is the answer to [Question.Before].
type Verdict struct {
	Shown bool `json:"shown"`
	// Margin is how long before the period's start the matter was first seen. It is negative for later, and 0 for never.
	Margin time.Duration `json:"margin_ns"`
	// SameDay is true if it was first seen on the period's first day.
	SameDay bool `json:"same_day,omitempty"`
	// ZoneDecides is true if the verdict would be the other one in some time zone.
	ZoneDecides bool `json:"zone_decides,omitempty"`
	// Conflicted is true if it is shown only by captures whose own dates conflict.
	Conflicted bool `json:"conflicted,omitempty"`
}

// Link is a document that the page links to.
type Link struct {
	URL  string `json:"url"`
	Text string `json:"text,omitempty"`
	// Capture is the held one nearest in time to the page, or nil.
	Capture *evidence.Capture `json:"capture,omitempty"`
}

// Hit is a URL at which a search has found the matter.
type Hit struct {
	FirstSeen  evidence.Capture `json:"first_seen"`
	LastAbsent *time.Time       `json:"last_absent"`
	LastSeen   time.Time        `json:"last_seen"`
}

// Finding answers a [Question]. In a search, the sightings, intervals and claims are those of the first hit.
type Finding struct {
	Rules    string   `json:"rules"`
	Question Question `json:"question"`

	FirstSeen *Sighting `json:"first_seen"`
	// LastAbsent is the last readable capture before FirstSeen.
	LastAbsent *Sighting `json:"last_absent"`
	LastSeen   *Sighting `json:"last_seen"`
	// Evidence has the earliest captures that show the matter, one for each source and each version, earliest first.
	Evidence  []Sighting `json:"evidence,omitempty"`
	Intervals []Interval `json:"intervals,omitempty"`
	Verdict   *Verdict   `json:"verdict,omitempty"`
	Counts    Counts     `json:"counts"`
	Traces    []Trace    `json:"traces,omitempty"`
	Unread    []Version  `json:"unread,omitempty"`

	// Exhibit is the capture to show: the first held one with the matter, else the newest version that was read.
	Exhibit *evidence.Capture `json:"exhibit,omitempty"`
	// Retrieved is when the case acquired it, if that is known.
	Retrieved time.Time `json:"retrieved,omitzero"`
	// Claims and Links are the exhibit's. ClaimNotes tell of claims that changed, or that are later than their capture.
	Claims     []claims.Claim  `json:"claims,omitempty"`
	ClaimNotes []words.Message `json:"claim_notes,omitempty"`
	Links      []Link          `json:"links,omitempty"`

	// Searched counts the URLs of a search, and Hits are ranked by when they were first seen.
	Searched int   `json:"searched,omitempty"`
	Hits     []Hit `json:"hits,omitempty"`

	// Queries are what archives were asked to list.
	Queries []evidence.Query `json:"queries,omitempty"`
	// Cautions must be read together with the answer. Gaps are the lesser matters.
	Cautions []words.Message `json:"cautions,omitempty"`
	Gaps     []words.Message `json:"gaps,omitempty"`
}

// Case is a reader that also knows its archives and can be searched. An [evidence.View] is one.
type Case interface {
	evidence.Reader
	Chain() evidence.Chain
	Within(ctx context.Context, scope evidence.Scope, source string) iter.Seq2[evidence.Capture, error]
	Queries(ctx context.Context, url string) ([]evidence.Query, error)
	Listings(context.Context, evidence.Scope) ([]evidence.Query, error)
}

// Watched is a reader that is told how many captures have been judged.
type Watched interface {
	Judged(done, total int)
}

// Find answers a question. It fails if the case has no capture in its scope, unless an archive was asked for one.
func Find(ctx context.Context, r evidence.Reader, q Question) (*Finding, error) {
	d, err := newDater(q)
	if err != nil {
		return nil, err
	}
	lines, err := d.timelines(ctx, r)
	if err != nil {
		return nil, err
	}
	return d.conclude(ctx, r, lines)
}
