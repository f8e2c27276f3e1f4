// Package torture holds every test that needs a real browser, so that only one Chromium runs at a time. The tests
// serve the site in testdata/torture, capture it, and replay it.
package torture
