package main

import (
	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/usecase"
)

// sourceFlags are those of every verb that reads.
func (a *app) sourceFlags(cmd *cobra.Command, ask *usecase.Ask) {
	f := cmd.Flags()
	f.StringVar(&ask.Source, "source", "", a.say("help.flag.source"))
	f.BoolVar(&ask.Sources.Live, "live", false, a.say("help.flag.live"))
	f.StringArrayVar(&ask.Sources.Imports, "import", nil, a.say("help.flag.import"))
	// diff has a --from of its own.
	if f.Lookup("from") == nil {
		f.StringVar(&ask.Sources.From, "from", "", a.say("help.flag.from"))
	}
	a.archiveFlags(cmd, &ask.Sources.Archives)
	a.budgetFlags(cmd, &ask.Sources.Capture)
}

// pageFlags are those of the verbs that read one capture.
func (a *app) pageFlags(cmd *cobra.Command, ask *usecase.Ask) {
	cmd.Flags().StringVar(&ask.At, "at", "", a.say("help.flag.at"))
	cmd.Flags().StringVar(&ask.Capture, "capture", "", a.say("help.flag.capture"))
	a.sourceFlags(cmd, ask)
}

// first returns the optional argument.
func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
