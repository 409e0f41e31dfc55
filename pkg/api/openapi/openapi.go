// Package openapi holds the OpenAPI 3 description of the REST API.
package openapi

import (
	"bytes"
	_ "embed" // for the description
	"encoding/json"
	"sync"

	"github.com/goccy/go-yaml"
)

//go:embed openapi.yaml
var source []byte

// JSON returns the description. Callers share the bytes and must not change them.
func JSON() []byte { return converted() }

var converted = sync.OnceValue(func() []byte {
	flow, err := yaml.YAMLToJSON(source)
	var out bytes.Buffer
	if err == nil {
		err = json.Indent(&out, flow, "", "  ")
	}
	if err != nil {
		panic("openapi.yaml: " + err.Error()) // it is embedded, so a test has seen it convert
	}
	return out.Bytes()
})
