package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) list() *cobra.Command {
	var ask usecase.Ask
	cmd := a.verb("list [URL]", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = first(args)
		captures, err := run.List(ctx, ask)
		if err != nil {
			return err
		}
		return out.List(captures)
	})
	a.sourceFlags(cmd, &ask)
	return cmd
}
