package kubesim

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/internal/lab/fault"
)

const (
	userHeader  = "X-Remote-User"
	groupHeader = "X-Remote-Group"
)

// handler relays requests to the API server, as an authenticating proxy.
func (f *front) handler() http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: f.upstream,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "https", Host: f.cluster.ports.api})
			r.Out.Host = r.In.Host
			f.identify(r)
		},
		ModifyResponse: f.restartAfterFirstWrite,
		// A server that dies sends no status: its connections just end.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     log.New(io.Discard, "", 0),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		node, _ := f.cluster.fleet.Get(nodeOf(r))
		lostEtcd := f.noQuorum.Load() || node.CutOff || f.faults.Has(fault.ReadyzFailing, nodeOf(r))
		switch {
		case lostEtcd && answerWithoutEtcd(w, r):
		case f.full.Load() && stores(r):
			etcdError(w, "etcdserver: mvcc: database space exceeded")
		default:
			proxy.ServeHTTP(w, r)
		}
	})
}

func nodeOf(r *http.Request) string { return r.Context().Value(nodeKey{}).(string) }

// identify passes on who the client's certificate says it is. Tokens pass as they are.
func (f *front) identify(r *httputil.ProxyRequest) {
	r.Out.Header.Del(userHeader)
	r.Out.Header.Del(groupHeader)
	if f.faults.Has(fault.APIRejects, nodeOf(r.In)) {
		r.Out.Header.Del("Authorization")
		return
	}
	if subject, ok := verifiedSubject(r.In.TLS.PeerCertificates, f.cluster.keys.clients); ok {
		r.Out.Header.Set(userHeader, subject.CommonName)
		r.Out.Header[groupHeader] = subject.Organization
	}
}

func verifiedSubject(chain []*x509.Certificate, roots *x509.CertPool) (pkix.Name, bool) {
	if len(chain) == 0 {
		return pkix.Name{}, false
	}
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return chain[0].Subject, err == nil
}

// restartAfterFirstWrite lets a waiting api-restart strike when an app has
// made its first object, which for a chart is the record of a pending release.
func (f *front) restartAfterFirstWrite(response *http.Response) error {
	target := response.Request.URL
	preparation := strings.Contains(target.Path, "/leases") || strings.HasSuffix(target.Path, "reviews") ||
		slices.Contains([]string{target.Path, path.Dir(target.Path)}, "/api/v1/namespaces") || target.Query().Has("dryRun")
	if response.StatusCode == http.StatusCreated && !preparation && f.faults.Has(fault.APIRestart, "") {
		f.change(f.restartAPI)
	}
	return nil
}

const failedChecks = `[+]ping ok
[+]log ok
[-]etcd failed: reason withheld
[-]etcd-readiness failed: reason withheld
[+]informer-sync ok
[+]poststarthook/start-apiserver-admission-initializer ok
[+]poststarthook/rbac/bootstrap-roles ok
[+]shutdown ok
%s check failed`

// answerWithoutEtcd answers the requests that need etcd, and reports whether r
// was one. The version and discovery are served from memory.
func answerWithoutEtcd(w http.ResponseWriter, r *http.Request) bool {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	switch root := parts[0]; {
	case root == "readyz", root == "healthz", root == "livez":
		http.Error(w, fmt.Sprintf(failedChecks, root), http.StatusInternalServerError)
	case root == "api" && len(parts) > 2, root == "apis" && len(parts) > 3:
		etcdError(w, "etcdserver: request timed out")
	default:
		return false
	}
	return true
}

// stores reports whether a request would add to etcd's database.
func stores(r *http.Request) bool {
	writes := r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch
	return writes && !strings.HasSuffix(r.URL.Path, "reviews") && !r.URL.Query().Has("dryRun")
}

func etcdError(w http.ResponseWriter, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusInternalServerError)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Message: message, Code: http.StatusInternalServerError,
	})
}
