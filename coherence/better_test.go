package coherence

import (
	"testing"

	"github.com/befund/befund/evidence"
)

func TestBetterCaptures(t *testing.T) {
	tests := map[string]struct {
		add  func(*scene) (better *evidence.Capture)
		want State
	}{
		"a bracket beats a nearer, earlier capture": {func(s *scene) *evidence.Capture {
			s.file(-day, "old")
			return s.file(9*day, "new", modified(-day/2))
		}, Coherent},
		"the last state before beats a newer one": {func(s *scene) *evidence.Capture {
			s.file(2*day, "new", modified(day))
			return s.file(-9*day, "old", modified(-20*day))
		}, PossiblyCoherent},
		"a state that was replaced before the root does not": {func(s *scene) *evidence.Capture {
			s.file(-9*day, "oldest", modified(-20*day))
			s.file(-day, "old")
			return nil
		}, ProbablyViolative},
		"nor does a later capture for lacking a date": {func(s *scene) *evidence.Capture {
			s.file(2*day, "new", modified(day))
			s.file(9*day, "newest")
			return nil
		}, Violative},
		"a near error outweighs an old file": {func(s *scene) *evidence.Capture {
			s.add("f", day, 404, "")
			s.file(-9*day, "old", modified(-20*day))
			return nil
		}, Missing},
		"but not a bracket": {func(s *scene) *evidence.Capture {
			s.add("f", day, 503, "")
			return s.file(9*day, "old", modified(-20*day))
		}, Coherent},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newScene(`<img src=f>`)
			want := test.add(s)
			got := s.judge(t).Elements[0].Better
			if (got == nil) != (want == nil) || got != nil && got.ID != want.ID {
				t.Fatalf("better is %v, want %v", got, want)
			}
			var chosen []evidence.Capture
			if got != nil {
				chosen = append(chosen, *got)
			}
			best, err := Reconstruct(t.Context(), s, *s.root, nil, chosen)
			if err != nil || best.Elements[0].State != test.want {
				t.Errorf("reconstruction: %s, %v; want %s", summary(best.Elements[0]), err, test.want)
			}
		})
	}
}

func TestCodeThatMayBePlanted(t *testing.T) {
	s := newScene(`<script src=late></script><script src=asked></script><script src=known></script><img src=picture>`)
	s.add("late", 40*day, 200, "a()")
	s.add("asked", 2*day, 200, "b()", modified(-day)).Archived = &evidence.Archived{Files: []string{"spn2-20190316/spn2-20190316-wwwb-spn01.warc.gz"}}
	s.add("known", 2*day, 200, "c()", modified(-day)).Archived = &evidence.Archived{Files: []string{"WIDE-20190316/alive-1.warc.gz"}}
	s.add("picture", 400*day, 200, "GIF89a", modified(-day))
	p := s.judge(t)
	for i, want := range [][3]bool{{true, false, true}, {false, true, true}, {}, {}} {
		if e := p.Elements[i]; [3]bool{e.Late, e.OnRequest, e.InDoubt()} != want {
			t.Errorf("%s: late %t, on request %t, in doubt %t; want %v", e.URL, e.Late, e.OnRequest, e.InDoubt(), want)
		}
	}
	if got := warnings(p); got != "requested-code!" {
		t.Errorf("warnings: %s", got)
	}
}
