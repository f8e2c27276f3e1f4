package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) verify() *cobra.Command {
	var check usecase.Check
	cmd := a.verb("help.verify.", "verify [PATH]", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		check.Path = first(args)
		v, err := run.Check(ctx, check)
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
	cmd.Long += "\n\n" + a.say("bundle.verify.long")
	cmd.Example += "\n" + indent(a.say("bundle.verify.example"))
	f := cmd.Flags()
	f.StringVar(&check.Token, "token", "", a.say("help.flag.token"))
	f.BoolVar(&check.Reproduce, "reproduce", false, a.say("bundle.flag.reproduce"))
	f.StringVar(&check.Head, "head", "", a.say("bundle.flag.head"))
	f.StringVarP(&check.Output, "output", "o", "", a.say("bundle.flag.page"))
	return cmd
}
