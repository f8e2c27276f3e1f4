package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) stamp() *cobra.Command {
	var again, renew bool
	var rehash string
	cmd := a.verb("help.stamp.", "stamp", cobra.NoArgs, func(ctx context.Context, run *usecase.Run, out *present.Printer, _ []string) error {
		do := func() (usecase.Stamped, error) { return run.Stamp(ctx, again) }
		if renew || rehash != "" {
			do = func() (usecase.Stamped, error) { return run.Renew(ctx, rehash) }
		}
		stamped, err := do()
		if err != nil {
			return err
		}
		return out.Stamped(stamped)
	})
	cmd.Flags().BoolVar(&again, "again", false, a.say("help.flag.again"))
	cmd.Flags().BoolVar(&renew, "renew", false, a.say("trust.flag.renew"))
	cmd.Flags().StringVar(&rehash, "rehash", "", a.say("trust.flag.rehash"))
	return cmd
}

// stampingFlags adds the flags for timestamps and signatures, once root has its verbs.
func (a *app) stampingFlags(root *cobra.Command) {
	s, f := &a.settings.Stamping, root.PersistentFlags()
	f.StringVar(&s.PasswordFile, "tsa-password-file", "", a.say("trust.flag.tsa_password_file"))
	f.StringVar(&s.Certificate, "tsa-cert", "", a.say("trust.flag.tsa_cert"))
	f.StringVar(&s.CertificatePasswordFile, "tsa-cert-password-file", "", a.say("trust.flag.tsa_cert_password_file"))
	f.BoolVar(&s.NoRevocation, "no-revocation", false, a.say("trust.flag.no_revocation"))
	f.StringArrayVar(&s.ListSigners, "list-signer", nil, a.say("trust.flag.list_signer"))
	for _, verb := range root.Commands() {
		switch f := verb.Flags(); verb.Name() {
		case "report":
			f.StringVar(&s.Key, "sign", "", a.say("trust.flag.sign"))
			f.StringVar(&s.KeyPasswordFile, "sign-password-file", "", a.say("trust.flag.sign_password_file"))
		case "verify":
			f.StringArrayVar(&s.Lists, "trusted-list", nil, a.say("trust.flag.trusted_list"))
		}
	}
}
