package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/internal/words"
)

func (a *app) date() *cobra.Command {
	var ask usecase.Ask
	var matter usecase.Matter
	cmd := a.verb("date.help.", "date URL [--text PASSAGE] [--before DATE]", cobra.MaximumNArgs(1),
		func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
			ask.URL = first(args)
			found, err := run.Date(ctx, ask, matter)
			if err != nil {
				return err
			}
			return out.Date(found)
		})
	a.matterFlags(cmd, &matter)
	a.sourceFlags(cmd, &ask)
	return cmd
}

// matterFlags are those of the verbs that date something.
func (a *app) matterFlags(cmd *cobra.Command, matter *usecase.Matter) {
	f := cmd.Flags()
	f.Var((*passageFlag)(&matter.Text), "text", a.say("date.help.text"))
	f.StringVar(&matter.File, "file", "", a.say("date.help.file"))
	f.StringVar(&matter.Before, "before", "", a.say("date.help.before"))
	matter.Budget = f.Int("budget", usecase.DateBudget, a.say("date.help.budget"))
}

// passageFlag refuses the empty text, which a script's unset variable would turn into a question about the whole page.
type passageFlag string

func (p *passageFlag) String() string { return string(*p) }
func (*passageFlag) Type() string     { return "string" }

func (p *passageFlag) Set(text string) error {
	if *p = passageFlag(text); text == "" {
		return words.Error("date.passage_empty")
	}
	return nil
}
