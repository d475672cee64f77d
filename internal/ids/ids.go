// Package ids makes the wire's identifiers: a prefix and 21 characters.
//
// The first nine characters are the time in microseconds and the other twelve
// are random. Ids therefore sort by age, so a primary key also serves "newest
// first", and new rows land at the end of its index.
package ids

import (
	"crypto/rand"
	"strings"
	"time"
)

const (
	// The alphabet is in byte order, so that ids compare as their times do.
	alphabet   = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
	length     = 21
	timeLength = 9
)

// New returns a fresh id that begins with prefix, such as "inv_".
func New(prefix string) string {
	var id [length]byte
	rand.Read(id[timeLength:])
	micros := time.Now().UnixMicro()
	for i := timeLength - 1; i >= 0; i-- {
		id[i] = byte(micros & 63)
		micros >>= 6
	}
	for i, digit := range id {
		id[i] = alphabet[digit&63]
	}
	return prefix + string(id[:])
}

// Is reports whether s has the form of an id with this prefix.
func Is(prefix, s string) bool {
	return strings.HasPrefix(s, prefix) && len(s) == len(prefix)+length
}
