package configfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"anlyond/internal/text"
)

// A secret has at most 8,192 characters.
const maxSecretBytes = 64 << 10

// A key has longer runs of letters and digits than a name.
var variableName = regexp.MustCompile(`^[A-Z]{1,15}(_[A-Z0-9]{1,15})*$`)

// fillSecrets replaces each {env: NAME} and {file: PATH} that stands for a secret.
func (f *File) fillSecrets(members map[string]any, dir string) error {
	for _, place := range []struct{ section, field string }{{"secrets", "value"}, {"subscriptions", "secret"}} {
		entries, _ := members[place.section].([]any)
		for i, entry := range entries {
			fields, _ := entry.(map[string]any)
			source, given := fields[place.field]
			if !given {
				continue
			}
			value, err := fetch(source, dir)
			if err != nil {
				return f.Blame(fmt.Sprintf("%s[%d].%s", place.section, i, place.field), place.field+" "+err.Error()+".")
			}
			fields[place.field] = value
		}
	}
	return nil
}

// fetch repeats nothing that could be the secret itself, written in the wrong place.
func fetch(source any, dir string) (value string, err error) {
	from, _ := source.(map[string]any)
	variable, _ := from["env"].(string)
	path, _ := from["file"].(string)
	switch {
	case len(from) != 1 || variable == "" && path == "":
		return "", errors.New("must not stand in this file. Write {env: NAME} or {file: PATH}")
	case path != "":
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if value, err = text.ReadFile(path, maxSecretBytes); err != nil {
			if failed, ok := errors.AsType[*os.PathError](err); ok {
				err = failed.Err
			}
			return "", fmt.Errorf("cannot be read: %w", err)
		}
	case os.Getenv(variable) != "":
		value = os.Getenv(variable)
	case variableName.MatchString(variable):
		return "", fmt.Errorf("comes from the variable %s, which is not set or is empty. Set it", variable)
	default:
		return "", errors.New("comes from a variable that is not set. Give its name alone, with no $")
	}
	if !utf8.ValidString(value) {
		return "", errors.New("is not UTF-8 text. Store it as that, or as base64")
	}
	return strings.TrimSpace(value), nil
}
