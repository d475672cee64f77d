package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/remote"
)

// remoteCommands go through the API, and need no database. Each names the variable of the role that usually runs it.
type remoteCommands struct {
	Plan      plan             `cmd:"" set:"key_variable=ANLYON_OPERATOR_KEY" help:"Show what applying a file would change."`
	Apply     apply            `cmd:"" set:"key_variable=ANLYON_OPERATOR_KEY" help:"Set secrets, actions, limits, policies and subscriptions from a file."`
	Export    export           `cmd:"" set:"key_variable=ANLYON_OPERATOR_KEY" help:"Print that file for the environment as it is."`
	Approvals approvalCommands `cmd:"" set:"key_variable=ANLYON_APPROVER_KEY" help:"Review and decide requests."`
	Receipts  receiptCommands  `cmd:"" set:"key_variable=ANLYON_OPERATOR_KEY" help:"See what agents asked for, and what came of it."`
	Limits    listLimits       `cmd:"" set:"key_variable=ANLYON_OPERATOR_KEY" help:"List the limits and how much of each is used."`
	Halt      halt             `cmd:"" set:"key_variable=ANLYON_OPERATOR_KEY" help:"Stop all sends."`
	Resume    resume           `cmd:"" set:"key_variable=ANLYON_OPERATOR_KEY" help:"End a halt, and release what it held."`
}

type remoteFlags struct {
	URL     string `env:"ANLYON_BASE_URL" group:"Server" placeholder:"URL" default:"http://${listen}" help:"The server's address."`
	Key     string `env:"ANLYON_API_KEY" group:"Server" placeholder:"KEY" help:"An API key, which also chooses the environment. By default, ${key_variable}."`
	KeyFile string `env:"ANLYON_API_KEY_FILE" group:"Server" placeholder:"FILE" help:"A file that holds the key."`
	RoleKey string `env:"${key_variable}" hidden:""`
	JSON    bool   `name:"json" help:"Print JSON, as the API has it."`
}

func (f remoteFlags) server() (s remote.Server, err error) {
	if s.URL, err = baseURL("ANLYON_BASE_URL", strings.TrimSpace(f.URL)); err != nil {
		return s, mistake{err}
	}
	// Even an empty variable counts: a script that failed to fetch one environment's key must not go on with another's.
	if _, set := os.LookupEnv("ANLYON_API_KEY"); !set && f.Key == "" && f.KeyFile == "" {
		f.Key = f.RoleKey
	}
	switch s.Key, err = secretSetting("ANLYON_API_KEY", f.Key, f.KeyFile); {
	case err != nil:
		return s, mistake{err}
	case s.Key == "":
		return s, mistake{errors.New("the API key is missing or empty: set ANLYON_API_KEY to one that `anlyond keys create` printed")}
	case strings.ContainsFunc(s.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return s, mistake{errors.New("the API key has a space or a character that no key has: copy it again")}
	}
	return s, nil
}

// ask makes one call, and prints its answer: as JSON, or for a person.
func ask[Data any](ctx context.Context, f remoteFlags, method, path string, body any, forPerson func(*Data) error) (*Data, error) {
	server, err := f.server()
	if err != nil {
		return nil, err
	}
	answer, err := remote.Call[Data](ctx, server, method, path, body)
	switch {
	case err != nil:
		return nil, err
	case f.JSON:
		return &answer.Data, printJSON(answer.Raw)
	default:
		return &answer.Data, forPerson(&answer.Data)
	}
}

type listFlags struct {
	Limit int `default:"20" placeholder:"N" help:"How many to show, newest first."`
	remoteFlags
}

// list prints the newest rows of a list that the API gives in pages.
func list[Row any](ctx context.Context, f listFlags, path string, filter url.Values, header []string, cells func(*Row) []string) error {
	const pageSize, most = 100, 100_000
	server, err := f.server()
	if err != nil {
		return err
	}
	if f.Limit < 1 || f.Limit > most {
		return mistake{fmt.Errorf("--limit is out of range: give 1 to %d", most)}
	}
	var all []jsontext.Value
	var rows [][]string
	seen, total := map[string]bool{}, 0
	for offset, more := 0, true; more && len(all) < f.Limit; offset += pageSize {
		filter.Set("limit", strconv.Itoa(min(pageSize, f.Limit)))
		filter.Set("offset", strconv.Itoa(offset))
		page, err := remote.Call[[]jsontext.Value](ctx, server, http.MethodGet, path+"?"+filter.Encode(), nil)
		if err != nil {
			return err
		}
		more, total = page.Pagination.HasMore, page.Pagination.Total
		for _, raw := range page.Data {
			var row Row
			if err := json.Unmarshal(raw, &row); err != nil {
				return err
			}
			// New rows push those that were shown on to the next page.
			if shown := cells(&row); !seen[shown[0]] && len(all) < f.Limit {
				seen[shown[0]], all, rows = true, append(all, raw), append(rows, shown)
			}
		}
	}
	if total > len(all) {
		defer say("These are the newest %d of %d. --limit shows more.", len(all), total)
	}
	if f.JSON {
		return printJSON(all)
	}
	return printTable(header, rows)
}

// filterOf leaves out the names whose value is empty.
func filterOf(values map[string]string) url.Values {
	filter := url.Values{}
	for name, value := range values {
		if value != "" {
			filter.Set(name, value)
		}
	}
	return filter
}

// A reference is an id that goes into a path.
type reference string

func (r reference) in(collection string) string {
	return collection + "/" + url.PathEscape(strings.TrimSpace(string(r)))
}

// Validate refuses a script's unset variable, which would name the whole list.
func (r reference) Validate() error {
	if strings.TrimSpace(string(r)) == "" {
		return errors.New("is empty")
	}
	return nil
}
