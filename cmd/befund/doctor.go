package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) doctor() *cobra.Command {
	return a.verb("help.doctor.", "doctor", cobra.NoArgs, func(ctx context.Context, run *usecase.Run, out *present.Printer, _ []string) error {
		checks := run.Doctor(ctx)
		ok := !slices.ContainsFunc(checks, func(c evidence.Check) bool { return !c.OK })
		if err := out.Doctor(checks, ok); err != nil || ok {
			return err
		}
		return exit(exitFailed)
	})
}
