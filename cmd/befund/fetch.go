package main

import (
	"cmp"
	"context"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

func (a *app) fetch() *cobra.Command {
	var ask usecase.Ask
	cmd := a.verb("fetch.help.", "fetch URL", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = first(args)
		fetched, err := run.Fetch(ctx, ask)
		if err != nil {
			return err
		}
		return out.Fetched(a.settings.Case, fetched)
	})
	cmd.Flags().StringVar(&ask.At, "at", "", a.say("help.flag.at"))
	cmd.Flags().StringVar(&ask.Capture, "capture", "", a.say("help.flag.capture"))
	a.archiveFlags(cmd, &ask.Sources.Archives)
	return cmd
}

func (a *app) affidavit() *cobra.Command {
	var ask usecase.Ask
	cmd := a.verb("fetch.affidavit.", "affidavit URL", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = first(args)
		captures, err := run.Affidavit(ctx, ask)
		if err != nil {
			return err
		}
		return out.Affidavit(captures)
	})
	cmd.Flags().StringVar(&ask.Compare, "compare", "", a.say("help.flag.compare"))
	a.pageFlags(cmd, &ask)
	return cmd
}

// archiveFlags are those of every verb that can ask an archive.
func (a *app) archiveFlags(cmd *cobra.Command, archives *usecase.Archives) {
	f, o := cmd.Flags(), &archives.Options
	f.StringArrayVar(&archives.Names, "archive", nil, a.say("fetch.flag.archive"))
	f.BoolVar(&archives.Refresh, "refresh", false, a.say("fetch.flag.refresh"))
	f.Var((*rateFlag)(&o.IndexRate), "index-rate", a.say("fetch.flag.index_rate"))
	f.Var((*rateFlag)(&o.PlaybackRate), "playback-rate", a.say("fetch.flag.playback_rate"))
	f.Var((*retriesFlag)(&o.Retries), "retries", a.say("fetch.flag.retries"))
	_ = cmd.RegisterFlagCompletionFunc("archive", cobra.FixedCompletions([]string{"wayback", "arquivo", "archive-it", "commoncrawl"}, cobra.ShellCompDirectiveNoFileComp))
	before(cmd, func() error { return clientEnvironment(o, f.Changed) })
}

// before has a verb check its settings first. A failure counts as wrong usage.
func before(cmd *cobra.Command, check func() error) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := check(); err != nil {
			return err
		}
		return run(cmd, args)
	}
}

// clientEnvironment fills in the settings that no flag has given.
func clientEnvironment(o *wayback.Options, given func(flag string) bool) error {
	for _, s := range []struct {
		flag, variable string
		value          interface{ Set(string) error }
	}{
		{"index-rate", "BEFUND_INDEX_RATE", (*rateFlag)(&o.IndexRate)}, {"playback-rate", "BEFUND_PLAYBACK_RATE", (*rateFlag)(&o.PlaybackRate)},
		{"retries", "BEFUND_RETRIES", (*retriesFlag)(&o.Retries)}, {"", "BEFUND_BACKOFF", (*spanFlag)(&o.Backoff)},
		{"", "BEFUND_ARCHIVE_TIMEOUT", (*spanFlag)(&o.Timeout)},
	} {
		if text := os.Getenv(s.variable); text != "" && !given(s.flag) {
			if err := s.value.Set(text); err != nil {
				return words.Error("fetch.bad_variable", words.Text("name", s.variable), words.Cause(err))
			}
		}
	}
	return nil
}

// rateFlag is requests a minute. The client's options keep 0 for the default, so "no limit" is stored as -1.
type rateFlag float64

func (*rateFlag) String() string { return "" }
func (*rateFlag) Type() string   { return "N" }

func (r *rateFlag) Set(text string) error {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return words.Error("fetch.bad_rate")
	}
	*r = rateFlag(cmp.Or(n, -1))
	return nil
}

// retriesFlag stores "never" as -1, for the same reason.
type retriesFlag int

func (*retriesFlag) String() string { return "" }
func (*retriesFlag) Type() string   { return "N" }

func (r *retriesFlag) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return words.Error("fetch.bad_retries")
	}
	*r = retriesFlag(cmp.Or(n, -1))
	return nil
}

// saving is capture's request to have an archive witness the page.
type saving struct {
	on bool
	usecase.Lodging
}

func (a *app) saveFlags(cmd *cobra.Command, s *saving) {
	f := cmd.Flags()
	f.BoolVar(&s.on, "save-page-now", false, a.say("fetch.flag.save"))
	f.BoolVar(&s.Save.Screenshot, "save-screenshot", false, a.say("fetch.flag.save_screenshot"))
	f.BoolVar(&s.Save.Outlinks, "save-outlinks", false, a.say("fetch.flag.save_outlinks"))
	f.StringVar(&s.KeyFile, "save-keys", "", a.say("fetch.flag.save_keys"))
	f.StringVar(&s.Archive, "save-archive", "", a.say("fetch.flag.save_archive"))
	f.Var((*spanFlag)(&s.Save.Wait), "save-wait", a.say("fetch.flag.save_wait"))
	s.Save.Wait = 5 * time.Minute
	f.Lookup("save-wait").DefValue = "5m"
	before(cmd, func() error {
		if !s.on {
			for _, name := range []string{"save-screenshot", "save-outlinks", "save-keys", "save-archive", "save-wait"} {
				if f.Changed(name) {
					return words.Error("fetch.save_flag_alone", words.Text("flag", "--"+name))
				}
			}
			return nil
		}
		s.Archive, s.KeyFile = cmp.Or(s.Archive, os.Getenv("BEFUND_SPN_ARCHIVE"), "wayback"), cmp.Or(s.KeyFile, os.Getenv("BEFUND_SPN_KEY_FILE"))
		s.Save.AccessKey, s.Save.SecretKey = os.Getenv("BEFUND_SPN_ACCESS_KEY"), os.Getenv("BEFUND_SPN_SECRET_KEY")
		return cmp.Or(clientEnvironment(&s.Options, f.Changed), s.Check())
	})
}

// show prints the captured pages, after lodging them if that was asked for.
func (s *saving) show(ctx context.Context, run *usecase.Run, out *present.Printer, dir string, captured []usecase.Captured) error {
	if !s.on {
		return out.Captured(dir, captured)
	}
	lodged, err := run.Lodge(ctx, s.Lodging, captured)
	return cmp.Or(out.Lodged(dir, captured, lodged), err)
}
