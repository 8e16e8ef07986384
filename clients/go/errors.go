package pensyve

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// The kinds of failure, for errors.Is.
var (
	ErrInvalidInput  = errors.New("pensyve: invalid input")
	ErrNotAllowed    = errors.New("pensyve: not allowed")
	ErrNotFound      = errors.New("pensyve: not found")
	ErrStateConflict = errors.New("pensyve: state conflict")
	// ErrUnavailable means that the same call may work later. A write may or may not have happened.
	ErrUnavailable = errors.New("pensyve: unavailable")
	// ErrRateLimited is also an ErrUnavailable.
	ErrRateLimited = fmt.Errorf("%w: rate limited", ErrUnavailable)
)

// Error is a refusal by the gateway, or by a proxy in front of it.
type Error struct {
	Status int
	// Message names the cause and the remedy.
	Message string
	// RetryAfter is how long the gateway asked to wait, if it did.
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	return fmt.Sprintf("pensyve: %s (HTTP %d)", e.Message, e.Status)
}

// Unwrap gives the kind of failure, or nil for a status that has none.
func (e *Error) Unwrap() error {
	switch e.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return ErrInvalidInput
	case http.StatusUnauthorized, http.StatusForbidden:
		return ErrNotAllowed
	case http.StatusNotFound:
		return ErrNotFound
	case http.StatusConflict:
		return ErrStateConflict
	case http.StatusTooManyRequests:
		return ErrRateLimited
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return ErrUnavailable
	}
	return nil
}

func refusal(response *http.Response, body []byte) *Error {
	var failure struct{ Error string }
	if json.Unmarshal(body, &failure) != nil || failure.Error == "" {
		failure.Error = "the reply is not a gateway's; check the URL"
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return &Error{response.StatusCode, failure.Error, time.Duration(seconds) * time.Second}
}
