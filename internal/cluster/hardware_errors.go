package cluster

import (
	"fmt"
	"strings"
)

// ImageError says that an Image Factory cannot build a node's image.
type ImageError struct {
	Factory, Version string
	// Missing are the extensions that it lacks, and Available those that it has.
	// With none missing, it lacks the Talos version itself.
	Missing, Available []string
}

func (e *ImageError) Error() string {
	if len(e.Missing) == 0 {
		return fmt.Sprintf("the Image Factory at %s has no Talos %s", e.Factory, e.Version)
	}
	return fmt.Sprintf("the Image Factory at %s has no extension %s for Talos %s", e.Factory, strings.Join(e.Missing, " or "), e.Version)
}

// LinkError says that a machine config would take a machine off the network,
// or off its address, because it configures links that the machine lacks.
type LinkError struct {
	Node NodeRef
	// Unmatched says of each such setting what it fails to match.
	Unmatched []string
	// Links describe the machine's own, with what a selector can match.
	Links []string
}

func (e *LinkError) Error() string {
	return fmt.Sprintf("%s would not come up at %s: %s", e.Node.Name, e.Node.Address, strings.Join(e.Unmatched, "; "))
}

// ProxyError says that a proxy would not open a connection.
type ProxyError struct {
	// Proxy and Target are HOST:PORT.
	Proxy, Target string
	// Code and Status are the proxy's answer, such as 403 and "403 Forbidden".
	Code   int
	Status string
}

func (e *ProxyError) Error() string {
	return fmt.Sprintf("the proxy %s answers %s when asked to connect to %s", e.Proxy, e.Status, e.Target)
}

// Refused tells a proxy that will not connect from one that tried and failed.
func (e *ProxyError) Refused() bool { return e.Code < 500 }
