package machine

import (
	"context"
	"net"
	"time"

	"bootui/internal/lab/fault"
)

// cable carries a system's connections, and lets them fail as real ones do.
type cable struct {
	net.Listener
	sys *system
}

func (l cable) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return connection{conn, l.sys}, nil
}

// connection falls silent when its machine loses power, and closes only once the power is back.
type connection struct {
	net.Conn
	sys *system
}

func (c connection) Write(p []byte) (int, error) {
	if c.sys.outage.Load() != nil {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c connection) Close() error {
	outage := c.sys.outage.Load()
	if outage == nil {
		return c.Conn.Close()
	}
	context.AfterFunc(*outage, func() { _ = c.Conn.Close() })
	return c.SetReadDeadline(time.Now())
}

// RemoteAddr lets a handler cut its own connection.
func (c connection) RemoteAddr() net.Addr { return caller{c.Conn.RemoteAddr(), c.Conn} }

type caller struct {
	net.Addr
	conn net.Conn
}

// cutPower halts a machine without a word to its callers.
func (n *node) cutPower() {
	if n.sys != nil {
		outage, end := context.WithCancel(context.Background())
		n.sys.outage.Store(&outage)
		n.endOutage = end
		n.sys.linger()
	}
	n.cold = true
	n.haltFor(string(fault.NodeDown))
}

func (n *node) restorePower() {
	if n.endOutage != nil {
		n.endOutage()
		n.endOutage = nil
	}
}
