package cli

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// ready is the health check of an image that has no curl.
type ready struct {
	Listen string `env:"ANLYON_LISTEN" default:"${listen}" help:"The server's address."`
}

func (c ready) Run(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.Listen+"/readyz", nil)
	if err != nil {
		return fmt.Errorf("ANLYON_LISTEN: %w", err)
	}
	direct := http.Client{Transport: &http.Transport{}, Timeout: 3 * time.Second} // past any HTTP_PROXY
	response, err := direct.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server at %s is not ready: it answered %s", c.Listen, response.Status)
	}
	return nil
}
