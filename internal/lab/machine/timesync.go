package machine

import (
	"fmt"
	"net/netip"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"bootui/internal/lab/fault"
)

// ntpAddress is what a time server's name resolves to. It is only ever printed.
const ntpAddress = "162.159.200.1"

func (s *system) ownTimeServers() []string {
	if !s.configured() || s.config.NetworkTimeSyncConfig() == nil {
		return nil
	}
	return s.config.NetworkTimeSyncConfig().Servers()
}

func (s *system) timeServers() []string {
	if own := s.ownTimeServers(); len(own) > 0 {
		return own
	}
	return []string{constants.DefaultNTPServer}
}

// queryTime returns the address that a time server has, if it is found, and why it does not answer.
func (s *system) queryTime(server string) (address string, err error) {
	if address = server; !isAddress(server) {
		if !s.online() {
			return "", s.lookupError(server)
		}
		address = ntpAddress
	}
	if s.has(fault.TimeNotSynced) || s.has(fault.ClockUnset) {
		return address, fmt.Errorf("read udp %s:50123->%s:123: i/o timeout", s.address(), address)
	}
	return address, nil
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func (s *system) timeSyncDisabled() bool {
	if s.container || !s.configured() {
		return s.container
	}
	sync := s.config.NetworkTimeSyncConfig()
	return sync != nil && sync.Disabled()
}

func (s *system) gaveUpOnTime() bool {
	if !s.configured() {
		return false
	}
	sync := s.config.NetworkTimeSyncConfig()
	return sync != nil && sync.BootTimeout() > 0 && s.elapsed() > sync.BootTimeout()
}

func (s *system) stepTime() {
	if !s.online() && s.due("dns") {
		s.logError("dns-resolve-cache", "error serving dns request", "", s.resolverError())
	}
	if s.timeSyncDisabled() || s.gaveUpOnTime() {
		s.timeSynced = true
		return
	}
	server := s.timeServers()[0]
	address, err := s.queryTime(server)
	s.timeSynced = err == nil && (s.timeSynced || s.phase == maintenance || s.elapsed() >= timeSyncTime)
	if s.timeSynced && s.first("synced") {
		s.logf("machined", `adjusting time (slew) by 1.6ms via %s, state TIME_OK, status STA_NANO | STA_PLL {"component": "controller-runtime", "controller": "time.SyncController"}`, address)
	}
	if err == nil || !s.due("time") {
		return
	}
	message := fmt.Sprintf("time query error with server %q", address)
	if address == "" {
		message = fmt.Sprintf("failed looking up %q, ignored", server)
	}
	s.logError("controller-runtime", message, "time.SyncController", err)
}

// logBeforeDHCP writes the errors of a healthy machine's first seconds.
func (s *system) logBeforeDHCP() {
	if !s.container {
		s.logError("controller-runtime", fmt.Sprintf("failed looking up %q, ignored", constants.DefaultNTPServer), "time.SyncController",
			fmt.Errorf("lookup %s on %s:53: dial udp %[2]s:53: connect: network is unreachable", constants.DefaultNTPServer, constants.DefaultSecondaryResolver))
	}
}
