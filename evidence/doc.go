// Package evidence keeps a case: write-once files, the custody chain that lists them, and an index derived from both.
//
// [Open] or [OpenOrCreate] gives a [Case]. Material enters through [Case.Import], [Case.Attach] or a [Draft], each
// ending in a custody [Entry]; [Case.Stamp] has authorities attest the newest entry, and with it all before. A [View]
// reads the captures as they stood at one entry. [Verify] checks a case without trusting any of it.
//
// Several processes may use one case at once. The layout on disk is described in docs/format.md.
package evidence
