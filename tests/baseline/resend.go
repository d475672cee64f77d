package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
)

var transport = &http.Transport{MaxIdleConnsPerHost: 1000}

type email struct {
	From    string   `json:"from"`
	To      []string `json:"to"`
	Subject string   `json:"subject"`
	Text    string   `json:"text"`
}

type record struct {
	ID string `json:"id"`
	email
}

// deliver returns the provider's id for the email, once its record agrees.
func (s sender) deliver(ctx context.Context, asked ask) (string, error) {
	body, _ := json.Marshal(asked.Email) // it is only strings
	accepted, err := s.call(ctx, http.MethodPost, "/emails", asked.Key, body)
	if err != nil {
		return "", err
	}
	found, err := s.call(ctx, http.MethodGet, "/emails/"+accepted.ID, asked.Key, nil)
	if err == nil && !reflect.DeepEqual(found.email, asked.Email) {
		err = errors.New("the provider's record differs")
	}
	return found.ID, err
}

func (s sender) call(ctx context.Context, method, path, key string, body []byte) (answer record, err error) {
	request, err := http.NewRequestWithContext(ctx, method, s.provider+path, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header = http.Header{"Authorization": {"Bearer re_baseline"}, "Idempotency-Key": {key}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err == nil {
		err = json.Unmarshal(body, &answer)
	}
	return answer, err
}
