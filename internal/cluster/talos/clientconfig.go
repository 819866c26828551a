package talos

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	clientconfig "github.com/siderolabs/talos/pkg/machinery/client/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/role"
	"go.yaml.in/yaml/v3"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// renewWithin is how close to its end a certificate is replaced. One with a
// short life is replaced in its last third.
const renewWithin = 30 * 24 * time.Hour

// clockSlack is how far ahead a certificate may be dated, and be worth waiting for.
const clockSlack = time.Minute

var errOtherCluster = errors.New("it is for another cluster")

// ErrNotYetValid says that credentials are sound, but were dated by a clock that is ahead of ours.
var ErrNotYetValid = errors.New("its certificate is not valid yet")

// Talosconfig makes an administrator's talosconfig. The endpoints are the
// control planes' own addresses: a VIP is gone just when talosctl is needed.
func (s *Secrets) Talosconfig(name string, endpoints []string, now time.Time) ([]byte, error) {
	admin, err := secrets.NewAdminCertificateAndKey(now.Add(-backdate), s.bundle.Certs.OS, role.MakeSet(role.Admin), backdate+clientLifetime)
	if err != nil {
		return nil, err
	}
	file := clientconfig.NewConfig(name, endpoints, s.bundle.Certs.OS.Crt, admin)
	if Host(endpoints[0]) == endpoints[0] { // Talos refuses a node with a port
		file.Contexts[name].Nodes = endpoints[:1]
	}
	return file.Bytes()
}

// CheckTalosconfig says why a talosconfig should be replaced, or returns nil.
func (s *Secrets) CheckTalosconfig(data []byte, endpoints []string, now time.Time) error {
	context, err := currentContext(data)
	if err != nil {
		return err
	}
	if err := checkClient(s.bundle.Certs.OS.Crt, unbase64(context.CA), unbase64(context.Crt), unbase64(context.Key), now); err != nil {
		return err
	}
	for _, endpoint := range endpoints {
		if !slices.Contains(context.Endpoints, endpoint) {
			return fmt.Errorf("it lacks the control plane node %s", endpoint)
		}
	}
	for _, endpoint := range context.Endpoints {
		// A name may be the operator's own addition, such as a load balancer.
		if _, err := netip.ParseAddr(Host(endpoint)); err == nil && !slices.Contains(endpoints, endpoint) {
			return fmt.Errorf("it names %s, which is not a control plane node", endpoint)
		}
	}
	return nil
}

// Matches reports whether a talosconfig was made from the same secrets as the machine.
func (c *Conn) Matches(talosconfig []byte) bool {
	context, err := currentContext(talosconfig)
	if err != nil {
		return false
	}
	ca, err := parseCertificate(unbase64(context.CA))
	return err == nil && c.leaf.CheckSignatureFrom(ca) == nil
}

func currentContext(talosconfig []byte) (*clientconfig.Context, error) {
	var file clientconfig.Config
	if yaml.Unmarshal(talosconfig, &file) != nil || file.Contexts[file.Context] == nil {
		return nil, errors.New("it is not a talosconfig with a current context")
	}
	return file.Contexts[file.Context], nil
}

// CheckKubeconfig says why a kubeconfig should be replaced, or returns nil.
func (s *Secrets) CheckKubeconfig(data []byte, endpoint string, now time.Time) error {
	file, err := clientcmd.Load(data)
	if err != nil || len(file.Contexts) == 0 {
		return errors.New("it is not a kubeconfig")
	}
	context := cmp.Or(file.Contexts[file.CurrentContext], clientcmdapi.NewContext())
	target, user := cmp.Or(file.Clusters[context.Cluster], clientcmdapi.NewCluster()), cmp.Or(file.AuthInfos[context.AuthInfo], clientcmdapi.NewAuthInfo())
	err = checkClient(s.bundle.Certs.K8s.Crt, target.CertificateAuthorityData, user.ClientCertificateData, user.ClientKeyData, now)
	if (err == nil || errors.Is(err, ErrNotYetValid)) && endpoint != "" && target.Server != endpoint {
		return fmt.Errorf("it points at %s, not %s", target.Server, endpoint)
	}
	return err
}

// checkClient checks PEM credentials against our CA.
func checkClient(ourCA, ca, certificate, key []byte, now time.Time) error {
	if !bytes.Contains(ca, bytes.TrimSpace(ourCA)) {
		return errOtherCluster
	}
	issuer, err := parseCertificate(ourCA)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return errors.New("it has no usable client certificate")
	}
	leaf := pair.Leaf
	if leaf.CheckSignatureFrom(issuer) != nil {
		return errOtherCluster
	}
	if leaf.NotAfter.Sub(now) < min(renewWithin, leaf.NotAfter.Sub(leaf.NotBefore)/3) {
		return fmt.Errorf("its certificate is valid only until %s", leaf.NotAfter.UTC().Format(time.DateTime))
	}
	if leaf.NotBefore.After(now.Add(clockSlack)) {
		return ErrNotYetValid
	}
	return nil
}

func unbase64(text string) []byte {
	data, _ := base64.StdEncoding.DecodeString(text) // callers reject what is left of bad text
	return data
}

func parseCertificate(text []byte) (*x509.Certificate, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("no certificate found")
	}
	return x509.ParseCertificate(block.Bytes)
}
