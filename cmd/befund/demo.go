package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/demo"
	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) demo() *cobra.Command {
	var place demo.Place
	cmd := a.verb("help.demo.", "demo", cobra.NoArgs, func(ctx context.Context, run *usecase.Run, out *present.Printer, _ []string) error {
		issued, err := demo.Run(ctx, run, a.console, place)
		if err != nil {
			return err
		}
		return out.Issued(place.Case, issued)
	})
	// Made-up material must never reach a real case or a real authority, whatever the environment says.
	cmd.PreRun = func(*cobra.Command, []string) {
		place = demo.NewPlace(a.settings.Case)
		a.settings.Case, a.settings.Authorities = place.Case, []string{usecase.Local}
	}
	return cmd
}
