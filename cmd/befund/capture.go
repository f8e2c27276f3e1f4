package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/capture"
	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) capture() *cobra.Command {
	var options capture.Options
	cmd := a.verb("capture URL...", cobra.MinimumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		results, err := run.Capture(ctx, args, options)
		if len(results) == 0 {
			return err
		}
		return cmp.Or(out.Captured(a.settings.Case, results), err)
	})
	a.budgetFlags(cmd, &options)
	return cmd
}

func (a *app) budgetFlags(cmd *cobra.Command, options *capture.Options) {
	options.Timeout, options.MaxBytes = capture.DefaultTimeout, capture.DefaultMaxBytes
	cmd.Flags().Var((*spanFlag)(&options.Timeout), "timeout", a.say("help.flag.timeout"))
	cmd.Flags().Var((*sizeFlag)(&options.MaxBytes), "max-size", a.say("help.flag.max_size"))
}
