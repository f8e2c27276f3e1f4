package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) changes() *cobra.Command {
	var t usecase.Tracing
	var all bool
	cmd := a.verb("changes.verb.", "changes URL", cobra.ExactArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		t.URL = args[0]
		changes, err := run.Changes(ctx, t)
		if err != nil {
			return err
		}
		return out.Changes(changes, all)
	})
	f := cmd.Flags()
	f.StringVar(&t.Since, "since", "", a.say("changes.flag.since"))
	f.StringVar(&t.Until, "until", "", a.say("changes.flag.until"))
	f.StringVar(&t.Select, "select", "", a.say("diff.flag.select"))
	f.IntVar(&t.Budget, "budget", 100, a.say("changes.flag.budget"))
	f.BoolVar(&all, "all", false, a.say("diff.flag.all"))
	a.sourceFlags(cmd, &t.Ask)
	return cmd
}
