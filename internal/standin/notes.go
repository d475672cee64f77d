package standin

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// NotesHost is where `anlyond dev` serves Notes.
const NotesHost = "notes.example.com"

// A Note is one that was posted.
type Note struct {
	ID     int    `json:"id"`
	Ticket string `json:"ticket"`
	Text   string `json:"text"`
	Tag    string `json:"tag"`
}

// Notes is an API of no provider's, for declared actions: POST and GET /tickets/{ticket}/notes. It needs a bearer token.
type Notes struct {
	// Forgetful ignores idempotency keys, so that a second send shows as one.
	Forgetful bool
	// OnNote, if set, hears of each note that is added.
	OnNote func(Note)

	mu       sync.Mutex
	notes    []Note
	byTicket map[string][]Note
	byKey    map[string]Note
}

// Added returns the notes, oldest first.
func (s *Notes) Added() []Note {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notes)
}

func (s *Notes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var note struct{ Text, Tag string }
	unreadable := json.UnmarshalRead(io.LimitReader(r.Body, 4<<20), &note, json.MatchCaseInsensitiveNames(true))
	path, known := strings.CutPrefix(r.URL.Path, "/tickets/")
	ticket, ofNotes := strings.CutSuffix(path, "/notes")
	status, body := http.StatusNotFound, any(map[string]string{"error": "There is no such route."})
	switch {
	case !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer "):
		status, body = http.StatusUnauthorized, map[string]string{"error": "There is no token."}
	case !known || !ofNotes:
	case r.Method == http.MethodGet:
		status, body = http.StatusOK, map[string]any{"notes": s.of(ticket)}
	case unreadable != nil || note.Text == "":
		status, body = http.StatusUnprocessableEntity, map[string]string{"error": "A note needs its text."}
	default:
		status, body = http.StatusCreated, s.add(Note{Ticket: ticket, Text: note.Text, Tag: note.Tag}, r.Header.Get("Idempotency-Key"))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // fails only if the caller has gone
}

func (s *Notes) of(ticket string) []Note {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.byTicket[ticket])
}

func (s *Notes) add(note Note, key string) Note {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first, seen := s.byKey[key]; seen && key != "" && !s.Forgetful {
		return first
	}
	if s.byKey == nil {
		s.byKey, s.byTicket = map[string]Note{}, map[string][]Note{}
	}
	note.ID = len(s.notes) + 1
	s.notes, s.byKey[key], s.byTicket[note.Ticket] = append(s.notes, note), note, append(s.byTicket[note.Ticket], note)
	if s.OnNote != nil {
		s.OnNote(note)
	}
	return note
}
