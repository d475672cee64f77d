package resend

import (
	"encoding/base64"
	"fmt"
	"mime"
	"strings"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const (
	maxAttachments = 10
	// As base64, this still fits in a request's 1 MiB beside a letter.
	maxAttachedBytes  = 700 << 10
	maxFilenameLength = 200
)

// An attachment is an adapters.File as callers give it.
type attachment struct {
	Name    string `json:"filename"`
	Type    string `json:"contentType,omitempty"`
	Content string `json:"content"`
	// Resend would fetch a path itself, and so send what no reviewer has seen.
	Path string `json:"path,omitempty"`
}

// An enclosure is an attachment as Resend takes it.
type enclosure struct {
	Name    string `json:"filename"`
	Type    string `json:"content_type,omitempty"`
	Content string `json:"content"`
}

var attachmentsField = adapters.Field{Name: "attachments", Label: "Attachments", Kind: adapters.Files}

func (e *email) normaliseAttachments() error {
	const field = "input.attachments"
	if len(e.Attachments) > maxAttachments {
		return problem.Invalid(field, fmt.Sprintf("has %d files", len(e.Attachments)), fmt.Sprintf("Attach at most %d.", maxAttachments))
	}
	total := 0
	for i := range e.Attachments {
		size, err := e.Attachments[i].normalise(fmt.Sprintf("%s[%d].", field, i))
		if err != nil {
			return err
		}
		total += size
	}
	if total > maxAttachedBytes {
		return problem.Invalid(field, fmt.Sprintf("has %d bytes", total), fmt.Sprintf("Attach at most %d in all, and link to anything larger.", maxAttachedBytes))
	}
	return nil
}

func (a *attachment) normalise(at string) (size int, err error) {
	if a.Path != "" {
		return 0, problem.Invalid(at+"path", "names a file that no reviewer could see", "Give the file's bytes in content, as base64.")
	}
	a.Name = strings.TrimSpace(a.Name)
	if err := checkFilename(at+"filename", a.Name); err != nil {
		return 0, err
	}
	if a.Type != "" {
		kind, parameters, err := mime.ParseMediaType(a.Type)
		if a.Type = mime.FormatMediaType(kind, parameters); err != nil || !strings.Contains(kind, "/") || len(a.Type) > 200 ||
			len(parameters) > 1 || len(parameters) == 1 && parameters["charset"] == "" && parameters["method"] == "" { // a name here would hide the filename
			return 0, problem.Invalid(at+"contentType", "is not a plain media type", "Write it as application/pdf, or leave it out to go by the filename.")
		}
	}
	content, err := base64.StdEncoding.DecodeString(a.Content)
	if err != nil || len(content) == 0 {
		return 0, problem.Invalid(at+"content", "is missing, empty or not base64", "Give the file's bytes in standard base64, with its padding and no data: prefix.")
	}
	a.Content = base64.StdEncoding.EncodeToString(content)
	return len(content), nil
}

func checkFilename(field, name string) error {
	if err := text.CheckKey(field, name, maxFilenameLength); err != nil {
		return err
	}
	if encoded(name) {
		return problem.Invalid(field, "is MIME-encoded", "Write it as plain text.")
	}
	return text.Forbid(field, name, func(r rune) bool { return strings.ContainsRune(`/\"`, r) }, "Give the name alone, such as invoice.pdf.")
}
