package textfile

import (
	"regexp"
	"strings"
)

// reformatted matches what spreadsheets and data frames make of whole numbers: 1.23457E+18, 42.0, 1,234.
var reformatted = regexp.MustCompile(`^(\d([.,]\d+)?[eE]\+\d+|\d+[.,]00?|\d{1,3}(,\d{3})+|="\d+")$`)

func looksReformatted(id string) bool {
	return strings.ContainsAny(id, `.,+"`) && reformatted.MatchString(id)
}

// needsGuard reports whether a spreadsheet would run the value, or an import would not take it as it
// is. It looks past apostrophes, so that guarding can be undone.
func needsGuard(value string) bool {
	value = strings.TrimLeft(value, "'")
	start := strings.TrimSpace(value)
	if start == "" {
		return false
	}
	for _, sign := range []string{"=", "+", "-", "@", "＝", "＋", "－", "＠"} {
		if strings.HasPrefix(start, sign) {
			return true
		}
	}
	return value == "NULL" || value == `\N` || looksReformatted(value)
}

// guard puts an apostrophe before a value that needs one to stay text.
func guard(value string) string {
	if needsGuard(value) {
		return "'" + value
	}
	return value
}

func unguard(value string) string {
	if strings.HasPrefix(value, "'") && needsGuard(value) {
		return value[1:]
	}
	return value
}
