package browser

// Check finds a mistake in the visitor before a browser is started for it.
func (v Visitor) Check() error {
	_, err := v.complete("")
	return err
}
