// Package wire is the API's types and routes, generated from api/openapi.yaml.
package wire
