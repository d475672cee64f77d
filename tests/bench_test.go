package tests

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// unchecked skips the contract check, which would cost more than the request.
func (c client) unchecked(method, path, body string) (http.Response, string) {
	request, _ := http.NewRequest(method, c.url+"/api/v2"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Idempotency-Key", rand.Text()) // as the SDK does
	response, err := httpClient.Transport.RoundTrip(request)
	if err != nil {
		return http.Response{}, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return *response, string(text)
}

func (c client) quick(method, path, body string) string {
	response, text := c.unchecked(method, path, body)
	if response.StatusCode/100 != 2 {
		c.t.Errorf("%s: %s", path, text)
	}
	return text
}

// words does not compress, so its size is its cost.
func words(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(strings.ToLower(rand.Text()[:7]) + " ")
	}
	return text.String()
}

var kilobyte = words(1 << 10)

// plainSend has a key of its own, 1 to 3 recipients and 1 KB of text.
func plainSend(i int) string {
	key := rand.Text()
	return `{"operationKey":"` + key + `","input":{"from":"Support <support@mail.example.com>","to":["` +
		strings.Join(addresses(i, 1+i%3), `","`) + `"],"subject":"Ticket ` + key[:8] + `","text":"` + kilobyte + `"}}`
}

func (c client) sendOne(i int) {
	equal(c.t, "grade", gjson.Get(c.quick("POST", "/actions/open/invoke", plainSend(i)), "data.grade").Str, "confirmed")
}

// perSecond keeps so many calls in flight for a while.
func perSecond(inFlight int, span time.Duration, call func(i int)) float64 {
	var calls atomic.Int64
	began := time.Now()
	inParallel(inFlight, inFlight, func(int) {
		for time.Since(began) < span {
			call(int(calls.Add(1)))
		}
	})
	return float64(calls.Load()) / time.Since(began).Seconds()
}

func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1))]
}

func median(values []float64) float64 { return quantile(values, 0.5) }

func millisecondsSince(began time.Time) float64 { return time.Since(began).Seconds() * 1000 }

// peakMegabytes is the most memory that the process has held, as Linux tells it.
func (p *process) peakMegabytes() float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid)))
	return must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)) / 1024
}
