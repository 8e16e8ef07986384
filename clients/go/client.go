// Package pensyve is a client for a Pensyve gateway's REST API.
package pensyve

import (
	"bytes"
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const firstPause = 250 * time.Millisecond

// Client calls one gateway. Only URL is required. It is a value: copy it to change the scope, and share it freely
// between goroutines.
type Client struct {
	// URL is the gateway's address, such as http://localhost:3000.
	URL    string
	APIKey string
	Scope  Scope
	// Timeout is for each attempt, and is 30 seconds if zero. The context bounds the whole call.
	Timeout time.Duration
	// Attempts is how often a call is sent while it fails with ErrUnavailable, and is 3 if zero.
	Attempts int
	// Transport is http.DefaultTransport if nil.
	Transport http.RoundTripper
	// IdempotencyKey lets one write be repeated safely after an error or a restart. Set it on a copy for that write.
	// If it is empty, each call has a new one.
	IdempotencyKey string
}

// Scope holds the keys that a write is stored with. A memory is visible when each key that it has equals the caller's.
type Scope struct {
	Project, UserID, AgentID, RunID string
	// AllProjects makes reads look in every project.
	AllProjects bool
	// AllRuns makes reads also give the user's own memories of every run, and of every agent unless AgentID is set.
	AllRuns bool
}

func (s Scope) query(reads bool) string {
	query := url.Values{}
	keys := map[string]string{"project": s.Project, "user_id": s.UserID, "agent_id": s.AgentID, "run_id": s.RunID}
	for name, key := range keys {
		if key != "" {
			query.Set(name, key)
		}
	}
	for name, on := range map[string]bool{"all_projects": s.AllProjects, "all_runs": s.AllRuns} {
		if on && reads {
			query.Set(name, "true")
		}
	}
	return query.Encode()
}

// operation is one call. In its route, a * stands for the id, which may also be an entity's name.
type operation struct {
	method, route, id string
	body              any
	reads             bool
}

func call[Reply any](ctx context.Context, c Client, op operation) (*Reply, error) {
	// Such an id would lead to another route.
	if strings.Contains(op.route, "*") && (op.id == "" || op.id == "." || op.id == "..") {
		return nil, fmt.Errorf("%w: %q cannot stand in a URL's path; give an id or a name", ErrInvalidInput, op.id)
	}
	var body []byte
	if op.body != nil {
		var err error
		if body, err = json.Marshal(op.body); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalidInput, err)
		}
	}
	path := strings.Replace(op.route, "*", url.PathEscape(op.id), 1)
	address := strings.TrimRight(c.URL, "/") + "/v1/" + path + "?" + c.Scope.query(op.reads)
	c.IdempotencyKey = cmp.Or(c.IdempotencyKey, cryptorand.Text())
	c.Timeout = cmp.Or(c.Timeout, 30*time.Second)

	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, min(2*pause, c.Timeout) {
		reply := new(Reply)
		err := c.send(ctx, op.method, address, body, reply)
		if err == nil {
			return reply, nil
		}
		refused := &Error{}
		errors.As(err, &refused)
		if !errors.Is(err, ErrUnavailable) || attempt >= cmp.Or(c.Attempts, 3) || refused.RetryAfter > c.Timeout {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(refused.RetryAfter + pause/2 + rand.N(pause/2+1)):
		}
	}
}

func (c Client) send(ctx context.Context, method, address string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return fmt.Errorf("%w: %q is not a URL; give one such as http://localhost:3000", ErrInvalidInput, c.URL)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", c.IdempotencyKey)
	if c.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+c.APIKey)
	}
	// A redirect could turn a write into a GET that seems to succeed.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: c.Transport, Timeout: c.Timeout, CheckRedirect: stay}).Do(request)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	text, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if response.StatusCode != http.StatusOK || json.Unmarshal(text, reply) != nil {
		return refusal(response, text)
	}
	return nil
}
