package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) diff() *cobra.Command {
	var ask usecase.Ask
	cmd := a.verb("diff URL --from DATE [--to DATE]", cobra.ExactArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = args[0]
		change, err := run.Diff(ctx, ask)
		if err != nil {
			return err
		}
		return out.Diff(change)
	})
	cmd.Flags().StringVar(&ask.Compare, "from", "", a.say("help.flag.diff_from"))
	cmd.Flags().StringVar(&ask.At, "to", "", a.say("help.flag.diff_to"))
	a.sourceFlags(cmd, &ask)
	return cmd
}
