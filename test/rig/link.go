package rig

import (
	"net"
	"testing"
	"time"
)

// SlowLink forwards connections from one address to another until the test ends,
// and delays what they carry by half of roundTrip each way. The first bytes wait
// a round trip more, for TCP's own handshake.
func SlowLink(t testing.TB, from, to string, roundTrip time.Duration) {
	t.Helper()
	listener, err := net.Listen("tcp", from)
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				server, err := net.DialTimeout("tcp", to, time.Second)
				if time.Sleep(roundTrip); err != nil {
					return
				}
				defer server.Close()
				go delay(server, client, roundTrip/2)
				delay(client, server, roundTrip/2)
			}()
		}
	}()
}

func delay(to, from net.Conn, by time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 4096)
	go func() {
		defer close(inFlight)
		for {
			data := make([]byte, 32<<10)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			inFlight <- packet{data[:n], time.Now().Add(by)}
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction notices a broken connection
	}
	_ = to.Close()
}
