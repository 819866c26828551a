package kubesim

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"bootui/internal/lab/host"
)

// ports are the private addresses of a cluster's programs.
type ports struct{ etcd, etcdPeer, api, egress string }

// freePorts can let go of what it finds, because nothing but this lab binds that address.
func freePorts(on netip.Addr) (ports, error) {
	var p ports
	for _, address := range []*string{&p.etcd, &p.etcdPeer, &p.api, &p.egress} {
		listener, err := net.Listen("tcp", netip.AddrPortFrom(on, 0).String())
		if err != nil {
			return p, err
		}
		defer listener.Close()
		*address = listener.Addr().String()
	}
	return p, nil
}

// writeFiles writes what the programs' flags name, relative to the cluster's folder.
func (c *Cluster) writeFiles() error {
	kubeconfig, kubeconfigErr := c.Kubeconfig("https://" + c.ports.api)
	admission, admissionErr := c.admissionConfig()
	encryption, encryptionErr := c.encryptionConfig()
	if err := errors.Join(kubeconfigErr, admissionErr, encryptionErr); err != nil {
		return err
	}
	for name, data := range map[string][]byte{
		"ca.crt":              c.keys.kubernetes.PEM,
		"admin.crt":           c.keys.admin.CertPEM,
		"admin.key":           c.keys.admin.KeyPEM,
		"aggregator-ca.crt":   c.keys.aggregator.PEM,
		"front-proxy.crt":     c.keys.frontProxy.CertPEM,
		"front-proxy.key":     c.keys.frontProxy.KeyPEM,
		"etcd-ca.crt":         c.keys.etcd.PEM,
		"etcd.crt":            c.keys.etcdPeer.CertPEM,
		"etcd.key":            c.keys.etcdPeer.KeyPEM,
		"service-account.key": c.opts.Config.Cluster().ServiceAccount().Key,
		"admin.conf":          kubeconfig,
		"admission.json":      admission,
		"encryption.json":     encryption,
		"egress.yaml":         fmt.Appendf(nil, egressConfig, c.ports.egress),
	} {
		if err := os.WriteFile(c.path(name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// egressConfig sends every connection that the API server makes, etcd's aside,
// to the simulated network.
const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: &proxy
      proxyProtocol: HTTPConnect
      transport:
        tcp:
          url: https://%s
          tlsConfig: {caBundle: ca.crt, clientCert: admin.crt, clientKey: admin.key}
  - name: controlplane
    connection: *proxy
`

func (c *Cluster) admissionConfig() ([]byte, error) {
	plugins := []map[string]any{}
	for _, plugin := range c.opts.Config.Cluster().APIServer().AdmissionControl() {
		plugins = append(plugins, map[string]any{"name": plugin.Name(), "configuration": plugin.Configuration()})
	}
	return json.Marshal(map[string]any{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": plugins})
}

// encryptionConfig has Talos's names for the keys, so that Secrets in a snapshot open only with the same ones.
func (c *Cluster) encryptionConfig() ([]byte, error) {
	var providers []map[string]any
	add := func(provider, name, secret string) {
		if secret != "" {
			providers = append(providers, map[string]any{provider: map[string]any{"keys": []map[string]string{{"name": name, "secret": secret}}}})
		}
	}
	add("secretbox", "key2", c.opts.Config.Cluster().SecretboxEncryptionSecret())
	add("aescbc", "key1", c.opts.Config.Cluster().AESCBCEncryptionSecret())
	return json.Marshal(map[string]any{
		"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration",
		"resources": []map[string]any{{"resources": []string{"secrets"}, "providers": append(providers, map[string]any{"identity": struct{}{}})}},
	})
}

// etcdArgs suit etcd 3.4 to 3.6.
func (c *Cluster) etcdArgs() []string {
	client, peer := "https://"+c.ports.etcd, "https://"+c.ports.etcdPeer
	return []string{
		"--name=lab", "--data-dir=etcd", "--logger=zap", "--log-level=warn", "--unsafe-no-fsync",
		"--heartbeat-interval=50", "--election-timeout=250", // a quick first election, and little work when idle
		"--listen-client-urls=" + client, "--advertise-client-urls=" + client,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=lab=" + peer,
		"--client-cert-auth", "--trusted-ca-file=etcd-ca.crt", "--cert-file=etcd.crt", "--key-file=etcd.key",
		"--peer-client-cert-auth", "--peer-trusted-ca-file=etcd-ca.crt", "--peer-cert-file=etcd.crt", "--peer-key-file=etcd.key",
	}
}

// apiServerArgs leave out the config's extraArgs, which could name other hosts.
func (c *Cluster) apiServerArgs() []string {
	address, port, _ := net.SplitHostPort(c.ports.api)
	return []string{
		"--bind-address=" + address, "--advertise-address=" + address, "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=" + host.ServiceRange(c.opts.Config).String(),
		"--tls-cert-file=admin.crt", "--tls-private-key-file=admin.key", "--client-ca-file=ca.crt",
		"--etcd-servers=https://" + c.ports.etcd, "--etcd-cafile=etcd-ca.crt", "--etcd-certfile=etcd.crt", "--etcd-keyfile=etcd.key",
		"--service-account-issuer=" + c.opts.Config.Cluster().Endpoint().String(),
		"--service-account-key-file=service-account.key", "--service-account-signing-key-file=service-account.key",
		"--requestheader-client-ca-file=aggregator-ca.crt", "--requestheader-allowed-names=" + frontProxyUser,
		"--requestheader-username-headers=" + userHeader, "--requestheader-group-headers=" + groupHeader,
		"--proxy-client-cert-file=front-proxy.crt", "--proxy-client-key-file=front-proxy.key",
		"--authorization-mode=Node,RBAC", "--anonymous-auth=false", "--allow-privileged",
		"--enable-admission-plugins=NodeRestriction", "--admission-control-config-file=admission.json",
		"--egress-selector-config-file=egress.yaml", "--enable-aggregator-routing", "--kubelet-preferred-address-types=InternalIP",
		"--enable-priority-and-fairness=false", "--profiling=false", "--encryption-provider-config=encryption.json",
	}
}

func clientArgs(more ...string) []string {
	return append(more, "--kubeconfig=admin.conf", "--secure-port=0", "--leader-elect=false", "--kube-api-qps=5000", "--kube-api-burst=5000")
}

func (c *Cluster) controllerManagerArgs() []string {
	return clientArgs(
		"--root-ca-file=ca.crt", "--service-account-private-key-file=service-account.key",
		"--flex-volume-plugin-dir="+c.path("volume-plugins"),
		"--controllers=*,-horizontalpodautoscaling,-attachdetach,-persistentvolume-expander,-ttl",
		// The simulated kubelets send no heartbeats, and report a lost node themselves.
		"--node-monitor-grace-period=8760h", "--node-monitor-period=1s",
		"--concurrent-deployment-syncs=20", "--concurrent-replicaset-syncs=20",
	)
}
