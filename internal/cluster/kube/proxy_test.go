package kube

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"bootui/internal/cluster"
)

// answering starts a proxy that gives every CONNECT one answer. Its URL has a login.
func answering(t *testing.T, code int) *url.URL {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), User: url.UserPassword("me", "hunter2")}
}

func TestCheckProxyTellsARefusalFromAnEndpointThatIsNotUp(t *testing.T) {
	t.Parallel()
	const endpoint = "https://127.0.0.1:6443"
	for code, refused := range map[int]bool{http.StatusForbidden: true, http.StatusProxyAuthRequired: true, http.StatusServiceUnavailable: false} {
		through := answering(t, code)
		if proxy, err := CheckProxy(t.Context(), endpoint, http.ProxyURL(through)); proxy != through.Host || (err != nil) != refused {
			t.Errorf("%d: got %q, %v", code, proxy, err)
		}
	}
	if proxy, err := CheckProxy(t.Context(), endpoint, http.ProxyURL(nil)); proxy != "" || err != nil {
		t.Errorf("with no proxy: got %q, %v", proxy, err)
	}
}

func TestCheckEndpointNamesAProxyThatRefuses(t *testing.T) {
	t.Parallel()
	proxy := answering(t, http.StatusForbidden)
	kubeconfig := fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {token: t}}],
  clusters: [{name: c, cluster: {server: "https://127.0.0.1:6443", proxy-url: %q}}]}`, proxy)
	err := newClient(t, []byte(kubeconfig), Options{}).CheckEndpoint(t.Context(), nil)
	if refusal, ok := errors.AsType[*cluster.ProxyError](err); !ok || refusal.Proxy != proxy.Host || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
