package simulator

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// queues is the value of a at which a run takes b milliseconds of the server's one worker.
const queues = -5

// umbridgeServer answers on loopback as the reference server in Python does.
func umbridgeServer(t *testing.T) *httptest.Server {
	t.Helper()
	mux := http.NewServeMux()
	var worker sync.Mutex
	for route, answer := range map[string]string{
		"GET /Info":         `{"protocolVersion": 1.0, "models": ["forward"]}`,
		"POST /ModelInfo":   `{"support": {"Evaluate": true, "Gradient": false}}`,
		"POST /InputSizes":  `{"inputSizes": [1, 1]}`,
		"POST /OutputSizes": `{"outputSizes": [1, 1]}`,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
	}
	mux.HandleFunc("POST /Evaluate", func(w http.ResponseWriter, r *http.Request) {
		var request umbridgeRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Name != "forward" || request.Config == nil {
			t.Errorf("bad request %v: %v", request, err)
		}
		switch a, b := request.Input[0][0], request.Input[1][0]; a {
		case refuses:
			http.Error(w, `{"error": {"type": "InvalidInput", "message": "no convergence"}}`, http.StatusBadRequest)
		case hangs:
			<-r.Context().Done()
		case crashes:
			http.Error(w, "Server got itself in trouble", http.StatusInternalServerError)
		case queues:
			worker.Lock()
			defer worker.Unlock()
			time.Sleep(time.Duration(b) * time.Millisecond)
			fmt.Fprint(w, `{"output": [[1], [2]]}`)
		case panics:
			fmt.Fprintf(w, `{"output": [[-inf], [%.0f]]}`, request.Config["seed"])
		default:
			fmt.Fprintf(w, `{"output": [[%v], [%v]]}`, a+b, a*b)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

func TestUMBridge(t *testing.T) {
	server := umbridgeServer(t)
	setup := Setup{Parameters: []string{"a", "b"}, Needed: []string{"y2", "y1"}}
	s := open(t, Config{UMBridge: &UMBridge{URL: server.URL + "/", Model: "forward", Config: map[string]any{"seed": "{seed}"}}}, setup)

	output, err := s.Run(t.Context(), []float64{panics, 0}, 42)
	if got := byName(output); err != nil || !math.IsInf(got["y1"], -1) || got["y2"] != 42 {
		t.Errorf("got %v, %v; want y1 = -inf, and the seed as y2", got, err)
	}
	wantFailure(t, s, crashes, "500", "in trouble")

	wantRefusal(t, Config{UMBridge: &UMBridge{URL: server.URL, Model: "other"}}, setup, "it has forward")
	wantRefusal(t, Config{UMBridge: &UMBridge{URL: server.URL}}, Setup{Parameters: []string{"a"}}, "takes 2 inputs")
	wantRefusal(t, Config{UMBridge: &UMBridge{URL: server.URL}}, Setup{Parameters: setup.Parameters, Needed: []string{"y"}}, "2 outputs")

	server.Close()
	_, err = s.Run(t.Context(), []float64{1, 1}, 1)
	if _, failed := errors.AsType[*Failure](err); err == nil || failed {
		t.Errorf("a server that is gone is no failure of the run, but got %v", err)
	}
}

func TestUMBridgeOutputNames(t *testing.T) {
	for _, c := range [][2][]string{
		{{"y1", "y0"}, {"y0", "y1"}},
		{{"f2", "f3", "f1"}, {"f1", "f2", "f3"}},
		{{"width", "mass"}, {"width", "mass"}},
	} {
		if got := (UMBridge{}).outputNames(c[0]); !slices.Equal(got, c[1]) {
			t.Errorf("%v gave %v, want %v", c[0], got, c[1])
		}
	}
}

func TestUMBridgeWaitingIsNotRunning(t *testing.T) {
	config := Config{UMBridge: &UMBridge{URL: umbridgeServer(t).URL, Observables: []string{"y", "z"}}, Timeout: "1s"}
	s := open(t, config, Setup{Parameters: []string{"a", "b"}})
	var runs sync.WaitGroup
	for range 20 {
		runs.Go(func() {
			if _, err := s.Run(t.Context(), []float64{queues, 80}, 1); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
}

func TestUMBridgeConfigHasNoOtherPlaceholder(t *testing.T) {
	url, setup := umbridgeServer(t).URL, Setup{Parameters: []string{"rate", "b"}, Needed: []string{"y", "z"}}
	for _, value := range []any{"{Seed}", "{rate}", "{other}", "run_{seed}", []any{"{seed}"}, map[string]any{"seed": nil}} {
		wantRefusal(t, Config{UMBridge: &UMBridge{URL: url, Config: map[string]any{"key": value}}}, setup, "umbridge.config.key")
	}
	open(t, Config{UMBridge: &UMBridge{URL: url, Config: map[string]any{"a": `{"seed": 1}`, "b": "v_{flow}", "c": 2}}}, setup)
}
