package pades

import (
	"maps"

	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

// store lets the document security store grow by validation data.
func (c *comparison) store() error {
	oldRoot, root := c.roots()
	old, now, part := c.before.Dict(oldRoot["DSS"]), c.after.Dict(root["DSS"]), words.New("pades.part_store")
	if err := same(old, now, part, "Type", "VRI", "Certs", "CRLs", "OCSPs"); err != nil {
		return err
	}
	c.permit(oldRoot["DSS"], root["DSS"])
	for _, key := range storeKeys {
		was, is := map[syntax.Ref]bool{}, c.after.Array(now[key])
		for _, o := range c.before.Array(old[key]) {
			ref, _ := o.(syntax.Ref)
			was[ref] = true
		}
		kept := maps.Clone(was)
		for _, o := range is {
			ref, _ := o.(syntax.Ref)
			if delete(kept, ref); was[ref] {
				continue
			}
			if !isValidationData(key, streamData(c.after.File, o)) {
				return changes(part, key)
			}
			was[ref] = true
			c.ValidationData++
		}
		if len(kept) > 0 {
			return changes(part, key)
		}
		c.permit(old[key], now[key])
	}
	if c.shared(oldRoot["DSS"]) || c.shared(old["VRI"]) || !c.index(old["VRI"], now["VRI"]) {
		return changes(part, "VRI")
	}
	return nil
}

// index checks the store's VRI, which sorts validation data by signature.
func (c *comparison) index(old, now syntax.Object) bool {
	c.permit(old, now)
	was := c.before.Dict(old)
	for signature, ref := range c.after.Dict(now) {
		entry := c.after.Dict(ref)
		if c.permit(was[signature], ref); syntax.Equal(c.before.Resolve(was[signature]), c.after.Resolve(ref)) {
			continue
		}
		if entry == nil || same(nil, entry, words.Message{}, "Type", "Cert", "CRL", "OCSP", "TU", "TS") != nil {
			return false
		}
		for _, key := range storeKeys {
			for _, piece := range c.after.Array(entry[key[:len(key)-1]]) {
				if !isValidationData(key, streamData(c.after.File, piece)) {
					return false
				}
			}
		}
		c.ValidationData++
	}
	return true
}

// shared reports whether an object serves a second purpose, as then does all that it refers to.
func (c *comparison) shared(o syntax.Object) bool {
	ref, ok := o.(syntax.Ref)
	return ok && c.used[ref.Number] > 1
}
