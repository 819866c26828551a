package talos

import "bytes"

// EncryptionKey is a key with which the API server stores Secrets in etcd.
type EncryptionKey struct {
	// Provider is the cipher, such as "secretbox". It and Name are stored with each Secret.
	Provider, Name string
	Secret         []byte
}

// EncryptionKeys returns the keys in a control plane node's config.
func (c *Config) EncryptionKeys() []EncryptionKey {
	var keys []EncryptionKey
	for _, key := range c.docs.EncryptionKeys() {
		keys = append(keys, EncryptionKey{Provider: key[0], Name: key[1], Secret: unbase64(key[2])})
	}
	return keys
}

// KubernetesCA is the certificate of the Kubernetes CA, as PEM.
func (s *Secrets) KubernetesCA() []byte { return bytes.TrimSpace(s.bundle.Certs.K8s.Crt) }
