// Command go-client invokes one action with the JSON on its standard input, and waits for the grade.
// It uses only the standard library, and can be stopped and run again at any point.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"
)

const tries = 5

type receipt struct {
	ID       string `json:"id"`
	Grade    string `json:"grade"`
	Guidance string `json:"guidance"`
}

// A refusal is an answer in the 400s: the request had no effect, and repeating it will not help.
type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Code + ": " + r.Message }

type client struct {
	base, key string
	http      http.Client
}

func main() {
	log.SetFlags(0)
	// The timeout is longer than a poll.
	c := client{os.Getenv("ANLYON_BASE_URL"), os.Getenv("ANLYON_AGENT_KEY"), http.Client{Timeout: 70 * time.Second}}
	if len(os.Args) != 3 || c.base == "" || c.key == "" {
		log.Fatal("usage: go-client ACTION OPERATION_KEY < input.json, with ANLYON_BASE_URL and ANLYON_AGENT_KEY set")
	}
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	done, err := c.invoke(os.Args[1], os.Args[2], input)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", done.Grade, done.Guidance)
	if done.Grade != "confirmed" && done.Grade != "acknowledged" {
		os.Exit(2)
	}
}

func (c *client) invoke(action, operationKey string, input json.RawMessage) (receipt, error) {
	body, err := json.Marshal(map[string]any{"input": input, "operationKey": operationKey})
	if err != nil {
		return receipt{}, fmt.Errorf("the input is not JSON: %w", err)
	}
	latest, err := c.call(http.MethodPost, "/actions/"+url.PathEscape(action)+"/invoke", body)
	for err == nil && latest.Grade == "pending" {
		log.Print(latest.Guidance)
		latest, err = c.call(http.MethodGet, "/actions/invocations/"+latest.ID+"?waitSeconds=55", nil)
	}
	return latest, err
}

// call repeats a request that got no usable answer. The operation key makes that safe.
func (c *client) call(method, path string, body []byte) (receipt, error) {
	for try := 1; ; try++ {
		answer, pause, err := c.once(method, path, body)
		if _, refused := errors.AsType[*refusal](err); err == nil || refused {
			return answer, err
		}
		if try == tries {
			return answer, fmt.Errorf("%w; it may have been recorded, so run this again with the same key", err)
		}
		time.Sleep(max(pause, time.Duration(try)*200*time.Millisecond))
	}
}

func (c *client) once(method, path string, body []byte) (_ receipt, retryAfter time.Duration, _ error) {
	request, err := http.NewRequest(method, c.base+"/api/v2"+path, bytes.NewReader(body))
	if err != nil {
		return receipt{}, 0, err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return receipt{}, 0, err
	}
	defer response.Body.Close()
	var answer struct {
		Data  receipt  `json:"data"`
		Error *refusal `json:"error"`
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	switch {
	case err == nil && answer.Error != nil && response.StatusCode < http.StatusInternalServerError:
		return receipt{}, 0, answer.Error
	case err != nil || answer.Data.ID == "":
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return receipt{}, time.Duration(seconds) * time.Second, fmt.Errorf("no receipt came with the status %s", response.Status)
	}
	return answer.Data, 0, nil
}
