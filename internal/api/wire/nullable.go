// Package wire is the API's types and routes, generated from api/openapi.yaml.
package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// NullableStrings is a list in which null means empty, and only absence means
// "leave it as it is".
type NullableStrings []string

// UnmarshalJSONFrom never leaves the list nil.
func (n *NullableStrings) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var values []string
	err := json.UnmarshalDecode(decoder, &values)
	*n = append(NullableStrings{}, values...)
	return err
}
