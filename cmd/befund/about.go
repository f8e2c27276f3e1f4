package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) about() *cobra.Command {
	var ask usecase.Ask
	var subject usecase.Subject
	cmd := a.verb("help.about.", "about URL", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = first(args)
		page, err := run.Examine(ctx, ask, subject)
		if err != nil {
			return err
		}
		return out.About(page)
	})
	a.subjectFlags(cmd, &subject)
	a.pageFlags(cmd, &ask)
	return cmd
}

func (a *app) subjectFlags(cmd *cobra.Command, subject *usecase.Subject) {
	cmd.Flags().StringVar(&subject.Text, "text", "", a.say("affected.flag_text"))
	cmd.Flags().StringVar(&subject.Element, "element", "", a.say("affected.flag_element"))
}
