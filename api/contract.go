// Package contract holds the OpenAPI document that the server is generated from.
package contract

import _ "embed"

//go:generate go tool oapi-codegen -config oapi-codegen.yaml openapi.yaml

// OpenAPI is the document, as the server serves it.
//
//go:embed openapi.yaml
var OpenAPI []byte
