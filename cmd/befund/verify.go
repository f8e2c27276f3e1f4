package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) verify() *cobra.Command {
	var token string
	cmd := a.verb("verify [PATH]", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		v, err := run.Verify(ctx, first(args), token)
		if err != nil {
			return err
		}
		if err := out.Verified(v); err != nil {
			return err
		}
		switch v.Verdict() {
		case usecase.Damaged:
			return exit(exitDamaged)
		case usecase.Unattested:
			return exit(exitUnattested)
		}
		return nil
	})
	cmd.Flags().StringVar(&token, "token", "", a.say("help.flag.token"))
	return cmd
}
