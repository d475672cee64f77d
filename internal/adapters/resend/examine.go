package resend

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"anlyond/internal/adapters"
	"anlyond/internal/egress"
	"anlyond/internal/text"
)

// Examine lists the key's domains. With no limit, Resend returns them all at once.
func (o *operation) Examine(ctx context.Context, credentials adapters.Credentials) adapters.Checkup {
	request := o.request(adapters.Call{Credentials: credentials}, http.MethodGet, "")
	request.URL = "https://" + host + "/domains"
	response, err := o.client.Do(ctx, request)
	if err != nil {
		return adapters.Found(nil, adapters.Broken, "Resend could not be reached: %v.", err)
	}
	switch reply, status := readReply(response), response.Status; {
	case status == http.StatusOK:
		return o.judgeDomains(response)
	case status == http.StatusUnauthorized && reply.Name == "restricted_api_key":
		return adapters.Found(response, adapters.Weak, "Its Resend key is sending-only, so emails are never confirmed, an unknown one cannot be searched for, "+
			"and the domain cannot be checked. Store a key with full access.")
	case reply.Name != "" && adapters.Refuses(status) && status != http.StatusTooManyRequests:
		return adapters.Found(response, adapters.Broken, "Resend refuses its key: %s. Store a working one.", reply.describe(status))
	default:
		return adapters.Found(response, adapters.Weak, "It could not be checked, as Resend answered %s. Try again.", reply.describe(status))
	}
}

func (o *operation) judgeDomains(response *egress.Response) adapters.Checkup {
	var listed struct {
		Data []struct {
			Name         string `json:"name"`
			Status       string `json:"status"`
			Capabilities struct {
				Sending string `json:"sending"`
			} `json:"capabilities"`
		} `json:"data"`
		HasMore bool `json:"has_more"`
	}
	unread := json.Unmarshal([]byte(response.Body), &listed) != nil || listed.Data == nil
	for _, domain := range listed.Data {
		switch status := text.Excerpt(domain.Status); {
		case !strings.EqualFold(domain.Name, o.Domain):
		case domain.Capabilities.Sending == "disabled":
			return adapters.Found(response, adapters.Broken, "Sending is disabled for %s. Enable it at Resend.", o.Domain)
		case status == "verified":
			return adapters.Found(response, adapters.Sound, "Its Resend key has full access, and %s is verified.", o.Domain)
		case strings.HasPrefix(status, "partially_"):
			return adapters.Found(response, adapters.Weak, "Resend shows %s as %s. See there whether the records for sending are among the verified.", o.Domain, status)
		default:
			return adapters.Found(response, adapters.Broken, "%s is not verified: Resend shows it as %s. Add its DNS records, and verify it there.", o.Domain, status)
		}
	}
	switch {
	case o.Domain == "resend.dev":
		return adapters.Found(response, adapters.Weak, "resend.dev is Resend's test domain, which writes only to the account's own address.")
	case unread || listed.HasMore:
		return adapters.Found(response, adapters.Weak, "Its Resend key works, and the list of domains could not be read whole.")
	default:
		return adapters.Found(response, adapters.Broken, "%s is not a domain of the key's account. Add it at Resend, or correct the action.", o.Domain)
	}
}
