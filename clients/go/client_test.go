package pensyve_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pensyve"
)

// gateway is a client of the one that the Python test suite starts, with an admin's key, in a project of its own.
func gateway(t *testing.T) pensyve.Client {
	if os.Getenv("GATEWAY_URL") == "" {
		t.Skip("GATEWAY_URL is not set; run `pytest tests/clients`, which starts a gateway")
	}
	scope := pensyve.Scope{Project: t.Name()}
	return pensyve.Client{URL: os.Getenv("GATEWAY_URL"), APIKey: os.Getenv("GATEWAY_KEY"), Scope: scope}
}

func must[T any](reply T, err error) T {
	if err != nil {
		panic(err)
	}
	return reply
}

func failure[T any](_ T, err error) error { return err }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestAFactFromRememberToErase(t *testing.T) {
	c, ctx, entity := gateway(t), t.Context(), "src/部署 1%?.go"
	day, labels := time.Date(2026, 3, 14, 10, 0, 0, 123456789, time.FixedZone("", 3600)), pensyve.Metadata{"ticket": 8}
	fact := pensyve.RememberRequest{Entity: entity, Fact: "Releases go out on Tuesdays", EventTime: day, Metadata: labels}
	old := must(c.Remember(ctx, fact))
	equal(t, old.EventTime.Unix(), day.Unix())
	equal(t, must(c.Recall(ctx, pensyve.RecallRequest{Query: "release day", Filters: labels})).Memories[0].ID, old.ID)

	fact.Fact = "Releases go out on Fridays"
	corrected := must(c.CorrectMemory(ctx, old.ID, pensyve.CorrectMemoryRequest{Content: fact.Fact}))
	equal(t, must(c.GetHistory(ctx, old.ID)).History[0].SupersededBy, corrected.ID)
	equal(t, must(c.Approve(ctx, corrected.ID)).Review, "approved")
	equal(t, must(c.Feedback(ctx, corrected.ID, true)).ID, corrected.ID)
	forgotten := must(c.ForgetEntity(ctx, entity, "moved"))
	equal(t, must(c.Stats(ctx)).Semantic, 0)
	equal(t, must(c.Restore(ctx, forgotten.SnapshotID)).RestoredCount, 1)
	equal(t, must(c.GetMemory(ctx, corrected.ID)).Metadata["ticket"], any(8.0))
	equal(t, must(c.Reject(ctx, corrected.ID)).Review, "rejected")
	equal(t, must(c.Remember(ctx, fact)).Status, "blocked")
	equal(t, must(c.EraseEntity(ctx, entity)).ErasedCount, 2)
}

func TestAnEpisodeIsRecalledAsAGroup(t *testing.T) {
	c, ctx := gateway(t), t.Context()
	id := must(c.StartEpisode(ctx)).EpisodeID
	must(c.AddMessage(ctx, id, pensyve.AddMessageRequest{Role: "user", Content: "I bought three books"}))
	seen := must(c.Observe(ctx, pensyve.ObserveRequest{AboutEntity: "alice", Content: "Reads at night", EpisodeID: id}))
	equal(t, must(c.EndEpisode(ctx, id, pensyve.EndEpisodeRequest{Outcome: "success"})).MemoriesCreated, 2)
	query := pensyve.RecallGroupedRequest{RecallRequest: pensyve.RecallRequest{Query: "books"}}
	equal(t, must(c.RecallGrouped(ctx, query)).Groups[0].SessionID, id)
	page := must(c.Inspect(ctx, pensyve.InspectRequest{Limit: 1}))
	equal(t, must(c.Inspect(ctx, pensyve.InspectRequest{Cursor: page.NextCursor})).Memories[0].Entity, "user")
	equal(t, must(c.ForgetMemory(ctx, seen.ID, "")).ForgottenCount, 1)
}

func TestScopeAndTheWholeNamespace(t *testing.T) {
	c, ctx := gateway(t), t.Context()
	equal(t, must(c.Health(ctx)).Status, "ok")
	equal(t, must(c.CreateEntity(ctx, "ci", "")).Name, "ci")
	equal(t, must(c.Consolidate(ctx)).Promoted, 0)
	run := c
	run.Scope.UserID, run.Scope.RunID, run.Scope.AllRuns = "ops", "1", true
	must(run.Remember(ctx, pensyve.RememberRequest{Entity: "ci", Fact: "Builds run nightly"}))
	equal(t, must(c.Stats(ctx)).Semantic, 0)
	c.Scope.AllRuns = true
	equal(t, must(c.Stats(ctx)).Semantic, 1)
	is(t, failure(c.ForgetNamespace(ctx)), pensyve.ErrInvalidInput)
	c.Scope = pensyve.Scope{}
	must(c.ForgetNamespace(ctx))
	equal(t, must(run.Stats(ctx)).Semantic, 0)
}

func TestARefusalHasItsKindAndIsNotSentAgain(t *testing.T) {
	c, ctx, sent := gateway(t), t.Context(), 0
	c.Transport = transport(func(request *http.Request) (*http.Response, error) {
		sent++
		return http.DefaultTransport.RoundTrip(request)
	})
	err := failure(c.Remember(ctx, pensyve.RememberRequest{Entity: "a"}))
	is(t, err, pensyve.ErrInvalidInput)
	equal(t, strings.Contains(err.Error(), "fact is empty"), true)
	is(t, failure(c.GetMemory(ctx, "00000000")), pensyve.ErrNotFound)
	is(t, failure(c.ForgetMemory(ctx, "", "")), pensyve.ErrInvalidInput)
	equal(t, sent, 2)
	c.IdempotencyKey = "job-1"
	must(c.StartEpisode(ctx, "a"))
	is(t, failure(c.StartEpisode(ctx, "b")), pensyve.ErrStateConflict)
	c.APIKey = "wrong"
	is(t, failure(c.Stats(ctx)), pensyve.ErrNotAllowed)
	c.URL = ""
	is(t, failure(c.Stats(ctx)), pensyve.ErrInvalidInput)
}

func TestAWriteWhoseReplyIsLostHappensOnce(t *testing.T) {
	c, sent := gateway(t), 0
	c.Transport = transport(func(request *http.Request) (*http.Response, error) {
		response := must(http.DefaultTransport.RoundTrip(request))
		switch sent++; sent {
		case 1:
			return nil, errors.Join(io.ErrUnexpectedEOF, response.Body.Close())
		case 2:
			response.StatusCode = http.StatusBadGateway
		}
		return response, nil
	})
	equal(t, must(c.Remember(t.Context(), pensyve.RememberRequest{Entity: "a", Fact: "Sent thrice"})).Status, "created")
	equal(t, sent, 3)
}

func TestANewerSlowOrLimitedServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/v1/health":
			must(io.WriteString(w, `{"status": "ok", "added": {"later": [1]}}`))
		case "/v1/stats":
			w.Header().Set("Retry-After", "60")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			<-request.Context().Done()
		}
	}))
	defer server.Close()
	c := pensyve.Client{URL: server.URL + "/"}
	equal(t, must(c.Health(t.Context())).Status, "ok")

	var refused *pensyve.Error
	err := failure(c.Stats(t.Context()))
	is(t, err, pensyve.ErrRateLimited)
	equal(t, errors.As(err, &refused) && refused.RetryAfter == time.Minute, true)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	is(t, failure(c.Consolidate(cancelled)), context.Canceled)
	c.Timeout, c.Attempts = 20*time.Millisecond, 2
	err = failure(c.Consolidate(t.Context()))
	is(t, err, pensyve.ErrUnavailable)
	is(t, err, context.DeadlineExceeded)
}

func TestEveryFieldIsInTheGatewaysDescription(t *testing.T) {
	var spec struct {
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	response := must(http.Get(gateway(t).URL + "/openapi.json"))
	equal(t, errors.Join(json.NewDecoder(response.Body).Decode(&spec), response.Body.Close()), nil)
	namedThere := map[string]string{
		"Written": "Stored Withheld", "Inspected": "ByType", "Entity": "EntityWithId", "Stats": "Counts",
	}
	seen := map[reflect.Type]bool{}
	var check func(reflect.Type)
	check = func(kind reflect.Type) {
		for kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Slice {
			kind = kind.Elem()
		}
		if kind.PkgPath() != "pensyve" || seen[kind] {
			return
		}
		seen[kind] = true
		for _, field := range reflect.VisibleFields(kind) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			described := field.Anonymous
			for _, schema := range strings.Fields(kind.Name() + " " + namedThere[kind.Name()]) {
				described = described || spec.Components.Schemas[schema].Properties[name] != nil
			}
			if !described {
				t.Errorf("the gateway has no %s.%s", kind.Name(), name)
			}
			check(field.Type)
		}
	}
	client := reflect.TypeFor[pensyve.Client]()
	for i := range client.NumMethod() {
		method := client.Method(i).Type
		check(method.In(method.NumIn() - 1))
		check(method.Out(0))
	}
	equal(t, seen[reflect.TypeFor[pensyve.Memory]()], true)
}
