package kubelet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"bootui/internal/lab/authority"
	"bootui/internal/lab/fault"
)

var (
	errRefused     = errors.New("connect: connection refused")
	errUnreachable = errors.New("connect: network is unreachable")
)

// egress is the cluster's network as the API server sees it: a proxy that
// answers for kubelets and pods, and connects to nothing outside loopback.
type egress struct {
	sim    *Simulator
	server *http.Server
	ctx    context.Context
	cancel context.CancelFunc
}

func (s *Simulator) listenForEgress() (*egress, error) {
	pair, err := s.Trusted.Issue(authority.Leaf{CommonName: "egress", Hosts: []string{s.Net + ".1"}})
	if err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", s.Egress, &tls.Config{
		Certificates: []tls.Certificate{pair.TLS}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: s.Trusted.Pool(), MinVersion: tls.VersionTLS12,
	})
	if err != nil {
		return nil, err
	}
	e := &egress{sim: s}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.server = &http.Server{Handler: e, ErrorLog: s.Log, ReadHeaderTimeout: time.Minute}
	go func() { _ = e.server.Serve(listener) }()
	return e, nil
}

func (e *egress) close() {
	_ = e.server.Close()
	e.cancel()
}

// ServeHTTP answers a CONNECT request.
func (e *egress) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(e.ctx, func() { _ = conn.Close() })()

	serve, err := e.route(r.RequestURI)
	if err != nil {
		// The API server quotes the status line in its error.
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 502 dial tcp %s: %v\r\n\r\n", r.RequestURI, err)
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	serve(conn)
}

// route finds what listens at an address.
func (e *egress) route(target string) (serve func(net.Conn), err error) {
	host, port, _ := net.SplitHostPort(target)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	address, err := netip.ParseAddrPort(net.JoinHostPort(host, port))
	switch {
	case err != nil:
		return nil, fmt.Errorf("lookup %s on 127.0.0.53:53: no such host", host)
	case address.Port() == kubeletPort && address.Addr().IsLoopback():
		return e.toKubelet(address.Addr())
	case e.sim.Services.Contains(address.Addr()):
		return nil, errRefused
	case address.Addr().IsLoopback():
		return e.toLoopback(address)
	}
	return e.toPod(host)
}

func (e *egress) toKubelet(address netip.Addr) (func(net.Conn), error) {
	nodes := e.sim.Fleet.filter(func(node Node) bool { return node.Address == address })
	if len(nodes) == 0 {
		return nil, errRefused
	}
	issuer := e.sim.Trusted
	if !e.sim.hasServingCertificate(nodes[0]) {
		issuer = nil
	}
	return e.serveTLS(issuer, e.sim.kubeletAPI()), nil
}

func (e *egress) toPod(address string) (func(net.Conn), error) {
	pods := e.sim.pods(byAddress, address)
	if len(pods) == 0 {
		return nil, errUnreachable
	}
	pod := pods[0]
	if !containersReady(pod) || e.sim.podStruck(pod, fault.WebhookDown) {
		return nil, errRefused
	}
	issuer := e.sim.Trusted
	if e.sim.podStruck(pod, fault.WebhookUntrusted) {
		issuer = e.sim.Foreign
	}
	return e.serveTLS(issuer, podAPI(e.sim.podStruck(pod, fault.WebhookDenies))), nil
}

// toLoopback reaches a real server, such as a webhook that a test runs.
func (e *egress) toLoopback(address netip.AddrPort) (func(net.Conn), error) {
	server, err := new(net.Dialer).DialContext(e.ctx, "tcp", address.String())
	if err != nil {
		return nil, errRefused
	}
	return func(client net.Conn) {
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
	}, nil
}

// serveTLS answers one request, so that each meets the state of its moment.
// With no issuer the handshake fails, as it does on a kubelet with no certificate.
func (e *egress) serveTLS(issuer *authority.Authority, handler http.Handler) func(net.Conn) {
	certificate := func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if issuer == nil {
			return nil, errors.New("no serving certificate available for the kubelet")
		}
		pair, err := issuer.Issue(authority.Leaf{CommonName: "bootlab", Hosts: []string{hello.ServerName}})
		return &pair.TLS, err
	}
	return func(conn net.Conn) {
		listener := &oneConn{conn: tls.Server(conn, &tls.Config{GetCertificate: certificate, MinVersion: tls.VersionTLS12}), done: make(chan struct{})}
		server := &http.Server{Handler: handler, ErrorLog: e.sim.Log, ReadHeaderTimeout: time.Minute, ConnState: listener.follow}
		server.SetKeepAlivesEnabled(false)
		_ = server.Serve(listener)
	}
}

// oneConn is a listener that yields one connection, and ends when that does.
type oneConn struct {
	conn net.Conn
	once sync.Once
	done chan struct{}
}

func (l *oneConn) Accept() (conn net.Conn, err error) {
	l.once.Do(func() { conn = l.conn })
	if conn == nil {
		<-l.done
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (l *oneConn) follow(_ net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		close(l.done)
	}
}

func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }
func (l *oneConn) Close() error   { return nil }
