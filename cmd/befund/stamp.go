package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) stamp() *cobra.Command {
	var again bool
	cmd := a.verb("stamp", cobra.NoArgs, func(ctx context.Context, run *usecase.Run, out *present.Printer, _ []string) error {
		stamped, err := run.Stamp(ctx, again)
		if err != nil {
			return err
		}
		return out.Stamped(stamped)
	})
	cmd.Flags().BoolVar(&again, "again", false, a.say("help.flag.again"))
	return cmd
}
