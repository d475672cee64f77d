package resend

import (
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"anlyond/internal/problem"
	"anlyond/internal/text"
)

const (
	maxAddressLength = 320
	maxDomainLength  = 253
	maxNameLength    = 200
	// Room for fifty addresses with names, and small enough to refuse a flood at once.
	maxListBytes = 64 << 10
)

var (
	// Neither quoted mailboxes nor the old routing marks % and !, with which one
	// address could reach someone other than the one it shows.
	mailboxPattern = regexp.MustCompile("^[A-Za-z0-9#$&'*+/=?^_`{|}~-]+(?:\\.[A-Za-z0-9#$&'*+/=?^_`{|}~-]+)*$")
	domainPattern  = regexp.MustCompile(`^(?:[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?\.)+[A-Za-z][A-Za-z0-9-]*[A-Za-z0-9]$`)
)

func validDomain(domain string) bool {
	return len(domain) <= maxDomainLength && domainPattern.MatchString(domain)
}

// checkAddress accepts a bare ASCII address, so that it cannot pass for another.
func checkAddress(field, address string) error {
	if err := text.Forbid(field, address, text.Invisible, "Remove that invisible character from the address."); err != nil {
		return err
	}
	mailbox, domain, _ := strings.Cut(address, "@")
	if len(address) <= maxAddressLength && mailboxPattern.MatchString(mailbox) && !encoded(mailbox) {
		if validDomain(domain) {
			return nil
		}
		if ascii, err := idna.Lookup.ToASCII(domain); err == nil && validDomain(ascii) {
			return problem.Invalid(field, "has a domain that is not ASCII", "Write it as "+mailbox+"@"+ascii+".")
		}
	}
	return problem.Invalid(field, problem.Quote(address)+" is not an email address that Resend can use", "Write it as name@example.com, in ASCII.")
}

// encoded reports whether s may hold a MIME encoded word, which a mail client
// would show as other text than the reviewer saw.
func encoded(s string) bool {
	_, rest, _ := strings.Cut(s, "=?")
	return strings.Contains(rest, "?=")
}

// An addressBook collects recipients, each once whatever its case.
type addressBook struct{ seen []string }

// add returns the bare addresses in entries that the book did not have yet.
func (b *addressBook) add(field string, entries []string) ([]string, error) {
	var added []string
	size := 0
	for i, entry := range entries {
		if size += len(entry); size > maxListBytes {
			return nil, tooManyRecipients(field)
		}
		at := field
		if len(entries) > 1 {
			at = fmt.Sprintf("%s[%d]", field, i)
		}
		addresses, err := splitAddresses(at, entry)
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			if folded := strings.ToLower(address); !slices.Contains(b.seen, folded) {
				b.seen, added = append(b.seen, folded), append(added, address)
			}
			if len(b.seen) > maxRecipients {
				return nil, tooManyRecipients(field)
			}
		}
	}
	return added, nil
}

func tooManyRecipients(field string) error {
	return problem.Invalid(field, "has too many addresses", fmt.Sprintf("Use at most %d across to, cc and bcc, and at most %[1]d in replyTo.", maxRecipients))
}

// splitAddresses reads one string of comma-separated addresses, and drops their names.
func splitAddresses(field, entry string) ([]string, error) {
	if entry = strings.TrimSpace(entry); entry == "" {
		return nil, nil
	}
	parsed, err := mail.ParseAddressList(entry)
	if err != nil {
		parsed, err = mail.ParseAddressList(dropLooseNames(entry))
	}
	if err != nil {
		if err := text.Forbid(field, entry, text.Invisible, "Remove that invisible character, and separate addresses with commas."); err != nil {
			return nil, err
		}
		return nil, problem.Invalid(field, problem.Quote(entry)+" is not a list of email addresses",
			`Write name@example.com or "Name" <name@example.com>, with commas between addresses.`)
	}
	addresses := make([]string, len(parsed))
	for i, one := range parsed {
		if err := checkAddress(field, one.Address); err != nil {
			return nil, err
		}
		addresses[i] = one.Address
	}
	return addresses, nil
}

// dropLooseNames removes the names that mail clients write and RFC 5322 does not
// allow, as in `Ann [Acme] <a@b>` and `a@b <a@b>`, where they can hide no other address.
func dropLooseNames(entry string) string {
	parts := strings.Split(entry, ",")
	for i, part := range parts {
		if one := splitSender(part); !strings.ContainsAny(one.name, `@;:<"`) || strings.EqualFold(one.name, one.address) {
			parts[i] = one.address
		}
	}
	return strings.Join(parts, ",")
}

// A sender is an address and the name, if any, that recipients see.
type sender struct{ name, address string }

// splitSender is more forgiving than net/mail, which refuses `Acme, Inc. <a@b>`
// and drops the bracketed part of `Acme (EU) <a@b>`.
func splitSender(from string) sender {
	from = strings.TrimSpace(from)
	open := strings.LastIndexByte(from, '<')
	if open < 0 || !strings.HasSuffix(from, ">") {
		return sender{address: from}
	}
	name := strings.TrimSpace(from[:open])
	if len(name) >= 2 && name[0] == '"' && name[len(name)-1] == '"' {
		name = strings.TrimSpace(name[1 : len(name)-1])
	}
	return sender{name: name, address: strings.TrimSpace(from[open+1 : len(from)-1])}
}

func foldAddress(named string) string { return strings.ToLower(splitSender(named).address) }

func (s sender) check(field string) error {
	// With an @, the name could pose as a sender that the action does not allow.
	misleading := func(r rune) bool {
		return strings.ContainsRune(`<>"\@`, r) || text.BreaksLine(r) || unicode.Is(unicode.Bidi_Control, r)
	}
	if err := text.Forbid(field, s.name, misleading, "Leave it out of the sender's name."); err != nil {
		return err
	}
	if encoded(s.name) {
		return problem.Invalid(field, "has a MIME-encoded name", "Write the name as plain text.")
	}
	if err := text.CheckLength(field, s.name, maxNameLength); err != nil {
		return err
	}
	return checkAddress(field, s.address)
}

func (s sender) String() string {
	switch {
	case s.name == "":
		return s.address
	case strings.ContainsAny(s.name, "()[]:;,."):
		return `"` + s.name + `" <` + s.address + ">"
	default:
		return s.name + " <" + s.address + ">"
	}
}
