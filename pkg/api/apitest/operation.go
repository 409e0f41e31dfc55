package apitest

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"

	"github.com/kudos-kv/kudos/pkg/api/openapi"
)

// An Operation is one that the OpenAPI description lists, with a call made of its examples.
type Operation struct {
	*routers.Route
	Scope         string
	Request, Body string // for Caller.Call
}

// Operations returns the description's operations by id.
func Operations(t testing.TB) map[string]Operation {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(openapi.JSON())
	Must(t, err)
	operations := map[string]Operation{}
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			var body []byte
			if op.RequestBody != nil {
				body, err = json.Marshal(op.RequestBody.Value.Content.Get("application/json").Example)
				Must(t, err)
			}
			operations[op.OperationID] = Operation{
				Route:   &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: op},
				Scope:   fmt.Sprint(op.Extensions["x-scope"]),
				Request: method + " " + fill(path, slices.Concat(item.Parameters, op.Parameters)),
				Body:    string(body),
			}
		}
	}
	return operations
}

// fill puts the parameters' examples into a path and its query.
func fill(path string, parameters openapi3.Parameters) string {
	query := url.Values{}
	for _, p := range parameters {
		switch example := p.Value.Example.(type) {
		case string:
			if p.Value.In == openapi3.ParameterInPath {
				path = strings.Replace(path, "{"+p.Value.Name+"}", url.PathEscape(example), 1)
			} else {
				query.Add(p.Value.Name, example)
			}
		case []any:
			for _, value := range example {
				query.Add(p.Value.Name, fmt.Sprint(value))
			}
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
