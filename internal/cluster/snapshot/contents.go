package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	// keyBucket maps each revision to the key and value that were written in it.
	keyBucket = "key"
	// revisionSize is that of a key in keyBucket. One byte more marks a deletion.
	revisionSize = 17
	// These are the fields of etcd's KeyValue message.
	keyField, valueField = 1, 5

	nodesPrefix   = "/registry/minions/"
	secretsPrefix = "/registry/secrets/"
	// These ConfigMaps hold the Kubernetes CA.
	rootCAKey   = "/registry/configmaps/kube-system/kube-root-ca.crt"
	clientCAKey = "/registry/configmaps/kube-system/extension-apiserver-authentication"
)

// Contents is what a database says of its cluster.
type Contents struct {
	// Revision is the last one. An object with a higher resource version was written after the restore.
	Revision uint64
	// Objects counts etcd's keys.
	Objects int
	Nodes   map[string]Node

	authorities []byte
	// samples has the ciphertext of one Secret for each key that is in use.
	samples map[keyID][]byte
}

// Node is what a Node object last reported.
type Node struct {
	BootID     string
	Heartbeat  time.Time
	Kubernetes string
}

func (c *Contents) read(tx *bbolt.Tx) error {
	if tx.Bucket([]byte(keyBucket)) == nil {
		return errors.New("it is a database, but not etcd's")
	}
	live := map[string][]byte{} // the values stay in the file's mapping
	err := tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
		var last []byte
		return bucket.ForEach(func(revision, message []byte) error {
			if last != nil && bytes.Compare(last, revision) >= 0 {
				return errors.New("its keys are out of order, as in a file that was copied while etcd wrote to it")
			}
			if last = revision; string(name) != keyBucket {
				return nil
			}
			key, value, ok := keyValue(message)
			if !ok || len(revision) < revisionSize {
				return errors.New("one of its entries is damaged")
			}
			c.Revision = binary.BigEndian.Uint64(revision)
			if live[key] = value; len(revision) > revisionSize {
				delete(live, key)
			}
			return nil
		})
	})
	if err == nil {
		c.gather(live)
	}
	return err
}

func keyValue(message []byte) (key string, value []byte, ok bool) {
	for len(message) > 0 {
		field, _, size := protowire.ConsumeField(message)
		if size < 0 {
			return "", nil, false
		}
		switch content, _ := protowire.ConsumeBytes(message[protowire.SizeTag(field):]); field {
		case keyField:
			key = string(content)
		case valueField:
			value = content
		}
		message = message[size:]
	}
	return key, value, key != ""
}

func (c *Contents) gather(live map[string][]byte) {
	c.Objects, c.Nodes, c.samples = len(live), map[string]Node{}, map[keyID][]byte{}
	for key, value := range live {
		switch id, ciphertext, encrypted := splitEncrypted(value); {
		case encrypted:
			if strings.HasPrefix(key, secretsPrefix) && c.samples[id] == nil {
				c.samples[id] = bytes.Clone(ciphertext)
			}
		case key == rootCAKey, key == clientCAKey:
			c.authorities = append(c.authorities, value...)
		case strings.HasPrefix(key, nodesPrefix):
			c.Nodes[strings.TrimPrefix(key, nodesPrefix)] = decodeNode(value)
		}
	}
}

// decodeNode leaves what it cannot read zero, which no kubelet reports.
func decodeNode(stored []byte) Node {
	var object corev1.Node
	_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(bytes.Clone(stored), nil, &object)
	node := Node{BootID: object.Status.NodeInfo.BootID, Kubernetes: object.Status.NodeInfo.KubeletVersion}
	for _, condition := range object.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			node.Heartbeat = condition.LastHeartbeatTime.Time
		}
	}
	return node
}
