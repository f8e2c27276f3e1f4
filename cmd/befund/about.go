package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) about() *cobra.Command {
	var ask usecase.Ask
	cmd := a.verb("about URL", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = first(args)
		page, err := run.About(ctx, ask)
		if err != nil {
			return err
		}
		return out.About(page)
	})
	a.pageFlags(cmd, &ask)
	return cmd
}
