package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const maxKeys = 500 // different keys in a file; more are data, not column names

// jsonLines reads one object on each line. Its columns are all the keys seen so far, since a line
// may leave out any that it has no value for.
type jsonLines struct {
	options layout.Options
	layout  *layout.Layout
	unclear error // why the latest keys gave no layout
	keys    []string
	index   map[string]int // by every spelling seen
	fields  []string
	kinds   []jsontext.Kind
	input   bytes.Buffer
	decoder jsontext.Decoder
}

func isObject(l line) bool {
	return strings.HasPrefix(strings.TrimSpace(l.text), "{") && jsontext.Value(l.text).IsValid()
}

func newJSONLines(sample []line, options layout.Options) (j *jsonLines, err error) {
	if options.Columns.Positions() > 0 {
		return nil, layout.Unclearf("the keys of JSON Lines have no order; pass --columns by name, as in user=uid,item=post_id")
	}
	j = &jsonLines{options: options, index: map[string]int{}}
	for _, l := range sample {
		_ = j.decode(l.text) // a bad line is refused when its turn comes
	}
	j.layout, err = layout.New(j.keys, options)
	return j, err
}

func (j *jsonLines) String() string { return "JSON Lines: " + j.layout.String() }

func (j *jsonLines) read(l line) (row layout.Row, isRow bool) {
	known := len(j.keys)
	err := j.decode(l.text)
	if len(j.keys) > known {
		var wider *layout.Layout
		if wider, j.unclear = layout.New(j.keys, j.options); j.unclear == nil {
			j.layout = wider
		}
	}
	if err == nil {
		err = j.checkValues()
	}
	if err != nil {
		return layout.Row{Refused: err, Garbled: true}, true
	}
	return j.layout.Read(j.fields), true
}

func (j *jsonLines) checkValues() error {
	for i, kind := range j.kinds {
		isID := i == j.layout.Index(layout.Item) || i == j.layout.Index(layout.User)
		switch {
		case kind == 0 || kind == 'n':
		case i >= j.layout.Width():
			return j.unclear
		case !j.layout.Uses(i):
		case kind == '{' || kind == '[':
			return fmt.Errorf("%.64q must be a string or a number", j.keys[i])
		case isID && kind != '"' && !layout.IsDigits(strings.TrimPrefix(j.fields[i], "-")):
			return fmt.Errorf("%.64q is %.40s; an id must be a string or a whole number", j.keys[i], j.fields[i])
		}
	}
	return nil
}

// decode fills fields with the text of each value. Numbers keep every digit.
func (j *jsonLines) decode(text string) error {
	clear(j.fields)
	clear(j.kinds)
	j.input.Reset()
	j.input.WriteString(text)
	j.decoder.Reset(&j.input, jsontext.AllowDuplicateNames(true)) // member finds them, in any spelling
	if start, err := j.decoder.ReadToken(); err != nil || start.Kind() != '{' {
		return errors.New("the line is not a JSON object")
	}
	for j.decoder.PeekKind() != '}' {
		if err := j.member(); err != nil {
			return fmt.Errorf("the line is not a usable JSON object: %w", err)
		}
	}
	_, _ = j.decoder.ReadToken() // the brace that was peeked at
	if _, err := j.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON object; give one object on each line")
	}
	return nil
}

func (j *jsonLines) member() error {
	name, err := j.decoder.ReadValue()
	if err != nil {
		return err
	}
	i, known := j.index[string(name)]
	if !known {
		if i, err = j.addKey(name); err != nil {
			return err
		}
	}
	if j.kinds[i] != 0 {
		return fmt.Errorf("it has %.64q twice", j.keys[i])
	}
	j.kinds[i] = j.decoder.PeekKind()
	if kind := j.kinds[i]; kind == '{' || kind == '[' || kind == 'n' {
		return j.decoder.SkipValue()
	}
	value, err := j.decoder.ReadToken()
	if err == nil {
		j.fields[i] = value.String()
	}
	return err
}

func (j *jsonLines) addKey(quoted jsontext.Value) (int, error) {
	if len(j.index) == maxKeys {
		return 0, fmt.Errorf("the file has more than %d different keys", maxKeys)
	}
	key, err := jsontext.AppendUnquote(nil, quoted)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(j.keys, func(k string) bool { return strings.EqualFold(k, string(key)) })
	if i < 0 {
		i = len(j.keys)
		j.keys, j.fields, j.kinds = append(j.keys, string(key)), append(j.fields, ""), append(j.kinds, 0)
	}
	j.index[string(quoted)] = i
	return i, nil
}
