package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) report() *cobra.Command {
	var ask usecase.Ask
	var file string
	cmd := a.verb("report URL", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = first(args)
		issued, err := run.Report(ctx, ask, file)
		if err != nil {
			return err
		}
		return out.Issued(a.settings.Case, issued)
	})
	cmd.Flags().StringVar(&ask.Compare, "compare", "", a.say("help.flag.compare"))
	cmd.Flags().StringVarP(&file, "output", "o", "", a.say("help.flag.output"))
	a.pageFlags(cmd, &ask)
	a.liveFlags(cmd, &ask.Sources.Capture)
	return cmd
}
