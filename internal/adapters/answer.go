package adapters

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"anlyond/internal/egress"
	"anlyond/internal/text"
)

// An Outcome is what one write proves.
type Outcome string

// The outcomes. Whatever is not proven is InDoubt.
const (
	Accepted Outcome = "accepted"
	Rejected Outcome = "rejected"     // provably no effect, and waiting will not help
	NotNow   Outcome = "not_accepted" // provably no effect, and a later try may work
	InDoubt  Outcome = "in_doubt"
)

// An Answer is the result of a write.
type Answer struct {
	Outcome Outcome
	// Explanation is a clause that can follow "because".
	Explanation string
	Response    *egress.Response // nil if none came
	// Parked marks doubt in which the provider may yet act by itself, so that a replay could make it act twice.
	Parked bool
	// Unwritten marks a rejection before any write, so that the provider has not seen the key. OnlyRead marks a call that changes nothing.
	Unwritten, OnlyRead bool

	// The rest comes only with Accepted.

	// Reference is the provider's name for the write, if it has one: a line of at most 1,000 bytes.
	Reference string
	// Memo is whatever else a read-back will need of this answer.
	Memo string
	// Finding, if set, takes the place of the first read-back.
	Finding *Finding
}

// Rate is what the answer, if one came, says of the provider's pace.
func (a Answer) Rate() egress.Rate {
	if a.Response == nil {
		return egress.Rate{}
	}
	rate := a.Response.Rate
	if a.Outcome != NotNow {
		rate.RetryAfter = 0 // that of a spent quota must not hold up the next refusal
	}
	return rate
}

// Unanswered is the answer to a write for which egress returned err.
func Unanswered(provider string, err error) Answer {
	switch failure, ok := errors.AsType[*egress.Error](err); {
	case !ok || failure.Written:
		return Answer{Outcome: InDoubt, Explanation: fmt.Sprintf("%s gave no answer (%v)", provider, err)}
	case failure.Forbidden:
		return Answer{Outcome: Rejected, Unwritten: true, Explanation: fmt.Sprintf("%s may not be called (%v)", provider, err)}
	default:
		return Answer{Outcome: NotNow, Explanation: fmt.Sprintf("%s could not be reached (%v)", provider, err)}
	}
}

// Refuses reports whether a status says that nothing was done. A 409 may mean that another
// call with this key did it, and a 408, 424 or 499 that something on the way gave up waiting.
func Refuses(status int) bool {
	return status/100 == 4 && status != http.StatusConflict && status != http.StatusRequestTimeout && status != http.StatusFailedDependency && status != 499
}

// These are for stored input that an adapter cannot decode.
var (
	Unsendable   = Answer{Outcome: Rejected, Unwritten: true, Explanation: unreadableInput}
	Incomparable = Finding{Verdict: Unreadable, Explanation: unreadableInput}
)

const unreadableInput = "the stored request could not be read"

// A Verdict is what a lookup shows.
type Verdict string

// These come with a record of the write. Only Agrees confirms it, and only Undone shows that it had no effect.
const (
	Agrees     Verdict = "agrees"
	Differs    Verdict = "record_differs"
	NotCarried Verdict = "not_carried_out" // though some of it may have been
	Unfinished Verdict = "provider_pending"
	Undone     Verdict = "record_failed"
)

// These come with none, and absence proves nothing.
const (
	Unreadable Verdict = "record_unreadable" // and asking again will not help
	NotYet     Verdict = "not_read_back"
	PutOff     Verdict = "rate_limited"
	Searching  Verdict = "searching" // the search has more calls to make
	OnlyRead   Verdict = "only_read" // the call changes nothing, and its answer is all there is
)

// HasRecord reports whether the provider showed a record of the write.
func (v Verdict) HasRecord() bool {
	return v == Agrees || v == Differs || v == NotCarried || v == Unfinished || v == Undone
}

// A Finding is the result of one call that looks a write up.
type Finding struct {
	Verdict Verdict
	// Explanation is a clause that can follow "but" or "because".
	Explanation string
	// Reference, Status and Delivery come with a record. Status is the provider's own word.
	Reference, Status string
	Delivery          Delivery
	// Cursor is where the search, or the next one, goes on.
	Cursor string
	Rate   egress.Rate
}

// Found reports whether the provider showed a record of the write.
func (f Finding) Found() bool { return f.Verdict.HasRecord() }

// NotReadBack is the finding of a lookup that got no record, and may later.
func NotReadBack(cause string) Finding {
	return Finding{Verdict: NotYet, Explanation: "it has not been read back (" + cause + ")"}
}

// NotReadBackFrom is NotReadBack for an answer that is not the record.
func NotReadBackFrom(response *egress.Response, cause string) Finding {
	finding := NotReadBack(cause)
	if finding.Rate = response.Rate; response.Status == http.StatusTooManyRequests {
		finding.Verdict = PutOff
	}
	return finding
}

// Said spells an answer's status for a sentence, with the provider's own words if it has any.
func Said(status int, words ...string) string {
	if said := text.Excerpt(strings.Trim(strings.Join(words, ": "), ": ")); said != "" {
		return fmt.Sprintf("%d (%s)", status, said)
	}
	return strconv.Itoa(status)
}
