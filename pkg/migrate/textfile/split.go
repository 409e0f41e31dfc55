package textfile

import (
	"errors"
	"strings"
)

var (
	errOpenQuote = errors.New("a quote is never closed")
	errBadQuote  = errors.New(`text follows a closing quote; write a quote inside a field as ""`)

	// unescape undoes what mysql --batch does to a field.
	unescape = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\0`, "\x00")
)

// A dialect splits a record into fields. encoding/csv will not do: it takes no delimiter like "::",
// knows no backslash escapes, and does not tell padding from spaces that were quoted.
type dialect struct {
	delimiter string
	quotes    bool
	escapes   bool // with quotes too, a field that is not properly quoted is taken as it stands
	exact     bool // keep spaces around a field
}

// split appends the fields of text to fields. NULL and \N come back empty.
func (d dialect) split(fields []string, text string) ([]string, error) {
	for more := true; more; {
		var field string
		quoted := d.quotes && strings.HasPrefix(d.skipPadding(text), `"`)
		if quoted {
			inner, rest, delimited, err := d.cutQuoted(d.skipPadding(text)[1:])
			if quoted = err == nil; quoted {
				field, text, more = inner, rest, delimited
			} else if !d.escapes {
				return fields, err
			}
		}
		if !quoted {
			field, text, more = strings.Cut(text, d.delimiter)
			if !d.exact {
				field = strings.TrimSpace(field)
			}
		}
		if field == "NULL" || field == `\N` {
			field = ""
		} else if d.escapes && !quoted && strings.Contains(field, `\`) {
			field = unescape.Replace(field)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func (d dialect) skipPadding(text string) string {
	for strings.HasPrefix(text, " ") && !strings.HasPrefix(text, d.delimiter) {
		text = text[1:]
	}
	return text
}

// cutQuoted takes the text after an opening quote.
func (d dialect) cutQuoted(text string) (field, rest string, delimited bool, err error) {
	for end := 0; ; end += 2 {
		i := strings.IndexByte(text[end:], '"')
		if i < 0 {
			return "", "", false, errOpenQuote
		}
		if end += i; strings.HasPrefix(text[end+1:], `"`) {
			continue
		}
		rest, delimited = strings.CutPrefix(d.skipPadding(text[end+1:]), d.delimiter)
		if !delimited && rest != "" {
			return "", "", false, errBadQuote
		}
		return strings.ReplaceAll(text[:end], `""`, `"`), rest, delimited, nil
	}
}
