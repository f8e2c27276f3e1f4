package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/internal/words"
)

// viewFlags are those that the views share.
type viewFlags struct {
	usecase.ViewAsk
	csv, totals bool
}

// viewVerb makes a view's command.
func (a *app) viewVerb(help, use string, args cobra.PositionalArgs, v *viewFlags, do work) *cobra.Command {
	cmd := a.verb(help, use, args, do)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if v.csv && a.json {
			return words.Error("views.one_format")
		}
		return nil
	}
	f := cmd.Flags()
	f.BoolVar(&v.csv, "csv", false, a.say("views.flag.csv"))
	f.StringVar(&v.From, "from", "", a.say("views.flag.from"))
	f.StringVar(&v.To, "to", "", a.say("views.flag.to"))
	a.sourceFlags(cmd, &v.Ask)
	return cmd
}

// pictureVerb makes the command of a view that takes a URL and can be drawn.
func (a *app) pictureVerb(help, use string, v *viewFlags, do func(context.Context, *usecase.Run, *present.Printer) error) *cobra.Command {
	cmd := a.viewVerb(help, use, cobra.MaximumNArgs(1), v, func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		v.URL = first(args)
		return do(ctx, run, out)
	})
	cmd.Flags().StringVarP(&v.Picture, "output", "o", "", a.say("views.flag.picture"))
	return cmd
}

// each returns what to do with every capture.
func (v *viewFlags) each(show func(*evidence.Capture) error) func(*evidence.Capture) error {
	if v.totals {
		return func(*evidence.Capture) error { return nil }
	}
	return show
}

func (a *app) list() *cobra.Command {
	var v viewFlags
	cmd := a.pictureVerb("views.help.list.", "list [URL]", &v, func(ctx context.Context, run *usecase.Run, out *present.Printer) error {
		listed, err := run.List(ctx, v.ViewAsk)
		if err != nil {
			return err
		}
		view := out.View(listed.Listing, v.csv)
		calendar, err := listed.Calendar(ctx, v.each(view.Capture))
		if err != nil {
			return err
		}
		return view.Calendar(calendar, v.totals)
	})
	cmd.Flags().BoolVar(&v.totals, "totals", false, a.say("views.flag.totals"))
	return cmd
}
