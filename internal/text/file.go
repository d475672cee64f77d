package text

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile is Read for the file at a path.
func ReadFile(path string, mostBytes int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Read(path, file, mostBytes)
}

// Read returns the text of a file as an editor saved it, which on Windows may be with a byte-order mark or in UTF-16.
func Read(name string, file io.Reader, mostBytes int) (string, error) {
	decoded, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(mostBytes)+1))
	if err == nil && len(decoded) > mostBytes {
		err = fmt.Errorf("%s has more than %d bytes", name, mostBytes)
	}
	return string(decoded), err
}
