package: wire
output: ../internal/api/wire/wire.gen.go
generate:
  models: true
  chi-server: true
  strict-server: true
compatibility:
  always-prefix-enum-values: true
  # Embeds the parts of an allOf, so that shared fields are filled in one place.
  schema-merging-behavior: v1
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
