package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) capture() *cobra.Command {
	var live usecase.Live
	var save saving
	cmd := a.verb("help.capture.", "capture URL...", cobra.ArbitraryArgs, func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		results, err := run.Capture(ctx, args, live)
		if len(results) == 0 {
			return err
		}
		return cmp.Or(save.show(ctx, run, out, a.settings.Case, results), err)
	})
	cmd.Flags().StringVar(&live.ListFile, "urls", "", a.say("help.flag.urls"))
	a.budgetFlags(cmd, &live)
	a.liveFlags(cmd, &live)
	a.saveFlags(cmd, &save)
	return cmd
}
