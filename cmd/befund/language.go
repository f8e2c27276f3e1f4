package main

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/words"
)

// language is found before the flags are parsed, since the help for them is in that language.
func language(args []string) words.Lang {
	chosen := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--lang="); ok {
			chosen = value
		} else if arg == "--lang" && i+1 < len(args) {
			chosen = args[i+1]
		}
	}
	if strings.HasPrefix(strings.ToLower(chosen), "de") {
		return words.German
	}
	return words.English
}

// langFlag only checks the value that [language] has already read.
type langFlag struct{}

func (*langFlag) String() string { return "" }
func (*langFlag) Type() string   { return "en|de" }

func (*langFlag) Set(value string) error {
	if lang := words.Lang(strings.ToLower(value)); lang != words.English && lang != words.German {
		return errors.New("en, de")
	}
	return nil
}

// localise translates the fixed parts of cobra's help.
func (a *app) localise(root *cobra.Command) {
	root.SetUsageTemplate(strings.NewReplacer(
		"Usage:", a.say("help.usage"), "Examples:", a.say("help.examples"), "Additional Commands:", a.say("help.more_verbs"),
		"Global Flags:", a.say("help.global_flags"), "Flags:", a.say("help.flags"),
		`Use "{{.CommandPath}} [command] --help" for more information about a command.`, a.say("help.more_help"),
		"FlagUsages", "FlagUsagesWrapped 110",
	).Replace(root.UsageTemplate()))
	root.PersistentFlags().BoolP("help", "h", false, a.say("help.flag.help"))
	root.Flags().Bool("version", false, a.say("help.flag.version"))
}

// oneLine flattens cobra's errors, which list their suggestions on lines of their own.
func oneLine(err error) error {
	if text := err.Error(); strings.Contains(text, "\n") {
		return errors.New(strings.Join(strings.Fields(text), " "))
	}
	return err
}
