package helm

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v3/pkg/helmpath"
	"helm.sh/helm/v3/pkg/repo"

	"bootui/internal/cluster"
	"bootui/internal/download"
	"bootui/internal/safetext"
)

const userAgent = "Helm/3 bootui"

// site is a chart repository, with the login that `helm repo add` stored for it.
type site struct {
	base      *url.URL
	login     repo.Entry
	transport *http.Transport
}

// openSite takes a URL, or @NAME or alias:NAME for a repository that Helm knows.
func (f *Fetcher) openSite(address string) (*site, error) {
	login, err := storedLogin(address)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(address, "://") {
		address = cmp.Or(login.URL, address)
	}
	base, err := url.Parse(address)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, fmt.Errorf("%q is not an http, https or oci URL", safetext.PublicURL(address))
	}
	if password, ok := base.User.Password(); ok {
		login.Username, login.Password = base.User.Username(), password
	}
	base.User = nil
	f.secret(login.Password)

	transport := download.NewTransport()
	if transport.TLSClientConfig, err = tlsConfig(login); err != nil {
		return nil, err
	}
	return &site{base: base, login: login, transport: transport}, nil
}

// storedLogin returns the closest entry of Helm's repositories file, if any.
func storedLogin(address string) (login repo.Entry, err error) {
	file, err := repo.LoadFile(cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml")))
	if errors.Is(err, fs.ErrNotExist) {
		return login, nil
	} else if err != nil {
		return login, err
	}
	for _, entry := range file.Repositories {
		if entry == nil {
			continue
		}
		if address == "@"+entry.Name || address == "alias:"+entry.Name {
			return *entry, nil
		}
		if strings.HasPrefix(address+"/", strings.TrimSuffix(entry.URL, "/")+"/") && len(entry.URL) > len(login.URL) {
			login = *entry
		}
	}
	return login, nil
}

func tlsConfig(login repo.Entry) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: login.InsecureSkipTLSverify}
	if login.CertFile != "" {
		cert, err := tls.LoadX509KeyPair(login.CertFile, login.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the client certificate of Helm repository %s: %w", login.Name, err)
		}
		config.Certificates = []tls.Certificate{cert}
	}
	if login.CAFile != "" {
		pem, err := os.ReadFile(login.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the CA file of Helm repository %s: %w", login.Name, err)
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(pem)
	}
	return config, nil
}

// get downloads a file. The login goes only to the repository's own host.
func (s *site) get(ctx context.Context, u *url.URL, what string, limit int64, answered func()) ([]byte, error) {
	headers := &http.Request{Header: http.Header{"User-Agent": {userAgent}}}
	if strings.HasSuffix(u.Path, "gz") {
		// Otherwise a server that labels an archive as gzip-encoded has it unpacked on the way.
		headers.Header.Set("Accept-Encoding", "identity")
	}
	ownHost := u.Scheme == s.base.Scheme && u.Host == s.base.Host
	if s.login.Password != "" && (ownHost || s.login.PassCredentialsAll) {
		headers.SetBasicAuth(s.login.Username, s.login.Password)
	}
	address := safetext.PublicURL(u.String())
	data, err := download.Get(ctx, download.Request{URL: u.String(), Limit: limit, Header: headers.Header, Transport: s.transport, Answered: answered})
	if refusal, ok := errors.AsType[*download.StatusError](err); ok {
		return nil, &cluster.ChartRefusedError{URL: address, Code: refusal.Code, Status: refusal.Status}
	}
	if _, ok := errors.AsType[*download.TooLargeError](err); ok {
		return nil, &cluster.ChartTooLargeError{What: what, Limit: limit}
	}
	if err != nil {
		return nil, &url.Error{Op: "Get", URL: address, Err: err}
	}
	return data, nil
}
