package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	maxBodyBytes = 4 << 20
	// maxHeldBytes bounds the bodies of all requests together. It counts bytes as they arrive, so
	// a slow sender holds only what it has sent.
	maxHeldBytes = 64 << 20
	maxListed    = like.MaxEvents // events or ids in one body
)

var (
	errTooLarge = problemf(http.StatusRequestEntityTooLarge, "too_large", "the body is over 4 MiB; send it in parts")
	errCrowded  = fmt.Errorf("%w: too many large requests are in progress", journal.ErrBusy)
	errTooMany  = like.Invalidf("too_many", "a list in the body has more than %d entries; send it in parts", maxListed)

	// Unlike encoding/json, this refuses invalid UTF-8, which would merge different ids, as well as
	// repeated names and names in another case.
	strictly = json.RejectUnknownMembers(true)
)

// body decodes the body into v, whatever its Content-Type. An empty one leaves v as it is.
func (c *call) body(v any) error {
	switch length := c.Request.ContentLength; {
	case length == 0:
		return nil
	case length > maxBodyBytes:
		return errTooLarge
	}
	buffer := bytes.NewBuffer(c.out[:0])
	_, err := buffer.ReadFrom(bodyReader{c})
	c.out = buffer.Bytes()[:0]
	switch {
	case errors.Is(err, errTooLarge), errors.Is(err, errCrowded):
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return problemf(http.StatusRequestTimeout, "timeout", "the body did not arrive within %v", readTimeout)
	case err != nil:
		return like.Invalidf("invalid_json", "the body was cut short")
	case len(bytes.TrimSpace(buffer.Bytes())) == 0:
		return nil
	}
	return explain(json.Unmarshal(buffer.Bytes(), v, strictly))
}

type bodyReader struct{ *call }

func (r bodyReader) Read(p []byte) (int, error) {
	n, err := r.Request.Body.Read(p)
	r.held += int64(n)
	switch all := r.api.bodyBytes.Add(int64(n)); {
	case r.held > maxBodyBytes:
		err = errTooLarge
	case all > maxHeldBytes:
		err = errCrowded
	}
	return n, err
}

// explain words a decoding error in terms of the JSON, and not of Go types.
func explain(err error) error {
	if err == nil || errors.Is(err, errTooMany) {
		return err
	}
	if bad, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, json.ErrUnknownName) {
			return like.Invalidf("invalid_json", "unknown field %.80q at %.120q; /openapi.json lists the fields", bad.JSONPointer.LastToken(), bad.JSONPointer)
		}
		return like.Invalidf("invalid_json", "the value at %.120q has the wrong type; /openapi.json gives the types", bad.JSONPointer)
	}
	return like.Invalidf("invalid_json", "the body is not JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
}

// An id is a JSON string, or a bare integer taken digit for digit. Any other value is kept as a
// fault, so that an event's error can name its index.
type id struct {
	text  string
	wrong bool
}

func (i *id) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '"' {
		token, err := d.ReadToken()
		if err == nil {
			i.text = token.String()
		}
		return err
	}
	value, err := d.ReadValue()
	if value.Kind() == '0' && !bytes.ContainsAny(value, ".eE") {
		i.text = string(value)
	} else {
		i.wrong = value.Kind() != 'n'
	}
	return err
}

func (i id) check(role string) (string, error) {
	if i.wrong {
		return "", like.Invalidf("invalid_"+role, "%s must be a string or an integer", role)
	}
	return i.text, like.CheckID(role, i.text)
}

func (i id) checkOptional(role string) (string, error) {
	if i == (id{}) {
		return "", nil
	}
	return i.check(role)
}

// A list is a JSON array that is refused at its first entry too many, before it takes more memory.
type list[T any] []T

func (l *list[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '[' {
		return errors.New("not an array")
	}
	*l = list[T]{}
	for d.PeekKind() != ']' {
		if len(*l) == maxListed {
			return errTooMany
		}
		*l = append(*l, *new(T))
		if err := json.UnmarshalDecode(d, &(*l)[len(*l)-1]); err != nil {
			return err
		}
	}
	_, err = d.ReadToken()
	return err
}
