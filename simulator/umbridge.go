package simulator

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator/internal/extract"
)

// umbridgeAskLimit bounds the questions that precede the runs. A run itself keeps
// its request open for as long as it takes.
const umbridgeAskLimit = time.Minute

// umbridge is a client of version 1.0 of the UM-Bridge protocol.
type umbridge struct {
	UMBridge
	*serverQueue
	client     *http.Client
	inputSizes []int
	byVector   bool // whether a name may stand for a whole vector of outputs
}

type umbridgeRequest struct {
	Name   string         `json:"name"`
	Input  [][]float64    `json:"input,omitempty"`
	Config map[string]any `json:"config"`
}

func openUMBridge(ctx context.Context, config Config, setup Setup) (Simulator, error) {
	// A connection of its own for each run: one that the server has just closed for
	// being idle would fail a run that never began.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSHandshakeTimeout: umbridgeAskLimit}
	limit, _ := config.timeLimit() // Open has checked it
	u := &umbridge{UMBridge: *config.UMBridge, serverQueue: &serverQueue{limit: limit}, client: &http.Client{Transport: transport}}
	u.byVector = config.X != nil
	if !strings.HasPrefix(u.URL, "http://") && !strings.HasPrefix(u.URL, "https://") {
		return nil, fault.Setting("simulator.umbridge.url", "%q is not an address like http://localhost:4242", u.URL)
	}
	if err := u.checkConfig(setup); err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, umbridgeAskLimit)
	defer cancel()
	if err := u.describe(asking, setup); err != nil {
		return nil, cmp.Or(context.Cause(ctx), error(fault.Setting("simulator.umbridge", "%v", err)))
	}
	return u, nil
}

// checkConfig refuses what looks like a placeholder, but would reach the server
// as it is written.
func (u UMBridge) checkConfig(setup Setup) error {
	for _, key := range slices.Sorted(maps.Keys(u.Config)) {
		text := fmt.Sprint(u.Config[key])
		if text == "map[seed:<nil>]" { // YAML's reading of {seed} without quotes
			return fault.Setting("simulator.umbridge.config."+key, "{seed} needs quotes").WithFix(`Write "{seed}".`)
		}
		for _, braces := range braced.FindAllString(text, -1) {
			parts := likePlaceholder.FindStringSubmatch(braces)
			if parts == nil || text == "{seed}" {
				continue
			}
			if _, near := nearName(parts[1], setup.placeholderNames()); near || braces == text {
				return fault.Setting("simulator.umbridge.config."+key, "%s is not filled in here", braces).
					WithFix(`Only "{seed}" is, as the whole value of a key of config. The parameters are the model's inputs.`)
			}
		}
	}
	return nil
}

func (u *umbridge) describe(ctx context.Context, setup Setup) error {
	var server struct {
		ProtocolVersion json.Number
		Models          []string
		Support         struct{ Evaluate bool }
		InputSizes      []int
		OutputSizes     []int
	}
	if err := u.call(ctx, http.MethodGet, "Info", nil, &server); err != nil {
		return err
	}
	if version, _ := server.ProtocolVersion.Float64(); version != 1 {
		return fmt.Errorf("the server speaks version %q of the protocol, and emucal version 1.0", server.ProtocolVersion)
	}
	if u.Model == "" && len(server.Models) == 1 {
		u.Model = server.Models[0]
	}
	if !slices.Contains(server.Models, u.Model) {
		return fmt.Errorf("the server has no model %q; it has %s", u.Model, strings.Join(server.Models, ", "))
	}
	for _, endpoint := range []string{"ModelInfo", "InputSizes", "OutputSizes"} {
		if err := u.call(ctx, http.MethodPost, endpoint, u.request(1), &server); err != nil {
			return err
		}
	}
	u.inputSizes, u.UMBridge.Observables = server.InputSizes, u.outputNames(setup.Needed)
	inputs, outputs := total(server.InputSizes), total(server.OutputSizes)
	if vectors := u.Observables(); u.byVector && len(vectors) == len(server.OutputSizes) && outputs > 0 && outputs <= maxPoints {
		u.UMBridge.Observables = nil
		for i, size := range server.OutputSizes {
			names := numbered(vectors[i], size)
			if size == 1 {
				names[0] = vectors[i]
			}
			u.UMBridge.Observables = append(u.UMBridge.Observables, names...)
		}
	}
	switch {
	case !server.Support.Evaluate:
		return fmt.Errorf("the model %q does not support Evaluate", u.Model)
	case inputs != len(setup.Parameters):
		return fmt.Errorf("the model takes %d inputs, but the workflow has %d parameters", inputs, len(setup.Parameters))
	case outputs != len(u.Observables()):
		return fmt.Errorf("the model has %d outputs, but there are %d names for them: list them all, in order, under `observables`",
			outputs, len(u.Observables()))
	}
	return nil
}

// total adds up sizes, or is -1 if one is negative.
func total(sizes []int) int {
	sum := 0
	for _, size := range sizes {
		if size < 0 {
			return -1
		}
		sum += size
	}
	return sum
}

// outputNames names the outputs, which the protocol leaves nameless. Names that
// count, such as y1, y2, y3, go by their numbers.
func (u UMBridge) outputNames(needed []string) []string {
	if u.Observables != nil || len(needed) == 0 {
		return u.Observables
	}
	stem := strings.TrimRight(needed[0], "0123456789")
	for first := range 2 {
		counted := make([]string, len(needed))
		for i := range counted {
			counted[i] = stem + strconv.Itoa(first+i)
		}
		if _, other := firstAbsent(counted, needed); !other {
			return counted
		}
	}
	return needed
}

// request puts the seed wherever the model's configuration has "{seed}".
func (u *umbridge) request(seed uint64) *umbridgeRequest {
	config := map[string]any{}
	maps.Copy(config, u.Config)
	for key, value := range config {
		if value == "{seed}" {
			config[key] = seed
		}
	}
	return &umbridgeRequest{Name: u.Model, Config: config}
}

func (u *umbridge) Observables() []string { return u.UMBridge.Observables }

func (u *umbridge) Run(ctx context.Context, point []float64, seed uint64) (Output, error) {
	request := u.request(seed)
	for _, size := range u.inputSizes {
		request.Input, point = append(request.Input, point[:size]), point[size:]
	}
	var reply struct{ Output [][]any }
	err := u.do(ctx, func(ctx context.Context, sent func()) error {
		trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent() }}
		return u.call(httptrace.WithClientTrace(ctx, trace), http.MethodPost, "Evaluate", request, &reply)
	})
	switch network, ok := errors.AsType[*net.OpError](err); {
	case err == nil:
	case ctx.Err() != nil:
		return Output{}, context.Cause(ctx)
	case errors.Is(err, errStuck):
		return Output{}, err
	case ok && network.Op == "dial":
		return Output{}, fmt.Errorf("the UM-Bridge server is gone; start it and run again: %w", err)
	default:
		return Output{}, failuref("%v", err)
	}
	output := Output{Names: u.Observables()}
	for _, item := range slices.Concat(reply.Output...) {
		value, ok := extract.Number(item)
		if !ok {
			return Output{}, failuref("the server gave %.80q for a number", fmt.Sprint(item))
		}
		output.Values = append(output.Values, value)
	}
	return output, output.check()
}

func (u *umbridge) call(ctx context.Context, method, endpoint string, request *umbridgeRequest, reply any) error {
	var body bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return err
		}
	}
	call, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(u.URL, "/")+"/"+endpoint, &body)
	if err != nil {
		return err
	}
	call.Header.Set("Content-Type", "application/json")
	response, err := u.client.Do(call)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxFileBytes))
	if err != nil {
		return err
	}
	var refusal struct {
		Error *struct{ Type, Message string }
	}
	if json.Unmarshal(text, &refusal) == nil && refusal.Error != nil {
		return fmt.Errorf("the server answered %s: %s", refusal.Error.Type, refusal.Error.Message)
	}
	if response.StatusCode != http.StatusOK || extract.DecodeJSON(text, reply) != nil {
		return fmt.Errorf("the server answered /%s with %s: %.500q", endpoint, response.Status, text)
	}
	return nil
}
