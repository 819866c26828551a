package kubesim

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/host"
	"bootui/internal/lab/kubesim/kubelet"
)

const probeInterval = 100 * time.Millisecond

// apiState is how far the API server has come.
type apiState int

const (
	apiStopped apiState = iota
	apiListening
	apiReady
)

// keepServing runs the control plane, and again each time its API server ends.
func (c *Cluster) keepServing(ctx context.Context) {
	for await(ctx, func() bool { return listening(ctx, c.ports.etcd) }) {
		if err := c.serve(ctx); err != nil {
			c.log.Printf("starting the control plane: %v", err)
		}
		pause(ctx, time.Second)
	}
}

// serve is one life of the API server. Its clients live and die with it, so
// that none is still backing off when the next one is ready.
func (c *Cluster) serve(ctx context.Context) error {
	kubelets, err := kubelet.New(kubelet.Options{
		API: c.restConfig(), Fleet: c.fleet, Faults: c.opts.Faults, Log: c.log,
		Net: c.opts.Net, Services: host.ServiceRange(c.opts.Config),
		Egress: c.ports.egress, Trusted: c.keys.kubernetes, Foreign: c.keys.foreign,
	})
	if err != nil {
		return err
	}
	defer kubelets.Close()

	var parts sync.WaitGroup
	defer parts.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer c.front.setState(apiStopped)

	parts.Go(func() {
		defer cancel()
		if err := c.run(ctx, apiServer, c.apiServerArgs()); ctx.Err() == nil {
			c.log.Printf("%s ended (%v); see %[1]s.log", apiServer, err)
		}
	})
	if !c.awaitAPI(ctx) {
		return nil
	}
	parts.Go(func() { c.keepControlling(ctx) })
	parts.Go(func() { c.keepRunning(ctx, scheduler, clientArgs()) })
	parts.Go(func() { kubelets.Run(ctx) })
	c.kubelets.Store(kubelets)

	select {
	case <-ctx.Done():
	case <-c.restart:
	}
	return nil
}

// keepControlling runs the controller manager, except while a fault has it crash.
func (c *Cluster) keepControlling(ctx context.Context) {
	down := func() bool { return c.opts.Faults.Has(fault.ControllersDown, "") }
	for await(ctx, func() bool { return !down() }) {
		life, end := context.WithCancel(ctx)
		go func() {
			defer end()
			await(life, down)
		}()
		c.keepRunning(life, controllerManager, c.controllerManagerArgs())
	}
}

// awaitAPI tells the front how the API server's start is going.
func (c *Cluster) awaitAPI(ctx context.Context) bool {
	if !await(ctx, func() bool { return listening(ctx, c.ports.api) }) {
		return false
	}
	c.front.setState(apiListening)

	transport := &http.Transport{TLSClientConfig: clientTLS(c.keys.kubernetes, c.keys.admin)}
	defer transport.CloseIdleConnections()
	if !await(ctx, func() bool { return answersOK(ctx, transport, "https://"+c.ports.api+"/readyz") }) {
		return false
	}
	c.front.setState(apiReady)
	return true
}

func (c *Cluster) restConfig() *rest.Config {
	return &rest.Config{
		Host:            "https://" + c.ports.api,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.keys.kubernetes.PEM, CertData: c.keys.admin.CertPEM, KeyData: c.keys.admin.KeyPEM},
		UserAgent:       "kubelet",
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
}

// await polls until done reports true, or reports false when ctx ends first.
func await(ctx context.Context, done func() bool) bool {
	for !done() {
		if !pause(ctx, probeInterval) {
			return false
		}
	}
	return ctx.Err() == nil
}

func listening(ctx context.Context, address string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func answersOK(ctx context.Context, transport http.RoundTripper, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
