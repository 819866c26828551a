package talos

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	clientconfig "github.com/siderolabs/talos/pkg/machinery/client/config"
	clusterres "github.com/siderolabs/talos/pkg/machinery/resources/cluster"
	"go.yaml.in/yaml/v3"
)

// ReadTalosconfig returns the credentials in a context of a talosconfig, or in its
// current one, and the addresses that it names. Its errors quote no key.
func ReadTalosconfig(data []byte, name string) (*Credentials, []string, error) {
	var file clientconfig.Config
	if yaml.Unmarshal(data, &file) != nil || len(file.Contexts) == 0 {
		return nil, nil, errors.New("it is not a talosconfig")
	}
	name = cmp.Or(name, file.Context)
	context := file.Contexts[name]
	if context == nil {
		return nil, nil, fmt.Errorf("it has no context %q, only %s", name, strings.Join(slices.Sorted(maps.Keys(file.Contexts)), ", "))
	}
	ca, caErr := parseCertificate(unbase64(context.CA))
	client, err := tls.X509KeyPair(unbase64(context.Crt), unbase64(context.Key))
	if caErr != nil || err != nil {
		return nil, nil, fmt.Errorf("its context %q has no CA, certificate and key; one that signs in through Omni cannot be used", name)
	}
	var addresses []string
	for _, address := range slices.Concat(context.Endpoints, context.Nodes) {
		addresses = append(addresses, strings.TrimPrefix(address, "https://"))
	}
	return &Credentials{ca: ca, client: client}, addresses, nil
}

// MemberAddresses returns the addresses of the cluster's members by host name. There are none if discovery is off.
func (c *Conn) MemberAddresses(ctx context.Context) (map[string][]string, error) {
	peers := map[string][]string{}
	r := &reader{conn: c}
	each(ctx, r, func(m *clusterres.Member) {
		member := m.TypedSpec()
		for _, address := range member.Addresses {
			peers[member.Hostname] = append(peers[member.Hostname], address.String())
		}
	})
	return peers, r.err
}
