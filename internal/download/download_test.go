package download_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bootui/internal/download"
)

func TestGet(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/streamed" {
			w.(http.Flusher).Flush() // so that no length is sent
		}
		fmt.Fprint(w, "12345")
	}))
	defer server.Close()
	for _, path := range []string{"/sized", "/streamed"} {
		if data, err := download.Get(t.Context(), download.Request{URL: server.URL + path, Limit: 5}); string(data) != "12345" {
			t.Errorf("%s at the limit: %q, %v", path, data, err)
		}
		_, err := download.Get(t.Context(), download.Request{URL: server.URL + path, Limit: 4})
		if _, ok := errors.AsType[*download.TooLargeError](err); !ok {
			t.Errorf("%s past the limit: %v", path, err)
		}
	}
	server.Close()
	if _, err := download.Get(t.Context(), download.Request{URL: server.URL + "?sig=planted"}); err == nil || strings.Contains(err.Error(), "planted") {
		t.Errorf("with the server down: %v", err)
	}
}
