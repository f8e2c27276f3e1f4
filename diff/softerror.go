package diff

import (
	"regexp"
	"strings"
)

const errorPhrases = `(?:(?:the |this |requested )*(?:page|file|document|content|url)(?: you requested| you(?: a|')re looking for)? ` +
	`(?:was not found|not found|(?:could not|cannot|can't|couldn't) be found|does not exist|doesn't exist)|` +
	`(?:service|site|website) (?:is )?(?:temporarily |currently )?unavailable|internal server error|bad gateway|gateway time-?out|` +
	`access denied|too many requests|(?:under|down for)(?: scheduled)? maintenance|maintenance mode|an error (?:has )?occurred|` +
	`error establishing a database connection|something went wrong|checking your browser|verify(?:ing)? (?:that )?you are (?:a )?human|` +
	`(?:die |diese |angeforderte |gewünschte )*(?:seite|datei) (?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?|` +
	`(?:seite|dienst|website) (?:ist )?(?:vorübergehend|derzeit) nicht (?:verfügbar|erreichbar)|wartungsmodus|` +
	`zugriff verweigert|(?:es ist )?ein fehler (?:ist )?aufgetreten)`

var (
	errorInText = regexp.MustCompile(errorPhrases + `|\b(?:error|fehler) (?:40[0134]|410|429|50[0234])\b|\b404 not found`)
	// errorHeading matches a heading that says nothing else, so that an article about errors is not taken for one.
	errorHeading = regexp.MustCompile(`^\W*(?:(?:oops|sorry|error|fehler|http|40[0134]|410|429|50[0234])\W*)*(?:` + errorPhrases +
		`|not found|nicht gefunden|forbidden|just a moment|attention required|\b404)\W*$`)
	titlePart = regexp.MustCompile(`\s[-–—|·»:]+\s`)
)

// shortPage is the most words of a page that any error phrase in it marks as an error page.
const shortPage = 30

// errorPhrase returns the words by which a page says that it is an error page, or "".
func errorPhrase(title, heading, text string) string {
	plain := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "’", "'")) }
	for _, part := range append(titlePart.Split(title, 8), heading) {
		if len(part) < 200 && errorHeading.MatchString(plain(part)) {
			return part
		}
	}
	if len(splitWords(text, shortPage+1)) <= shortPage {
		for line := range strings.Lines(text) {
			if errorInText.MatchString(plain(line)) {
				return shortened(strings.TrimSpace(line), 120)
			}
		}
	}
	return ""
}
