package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"go.yaml.in/yaml/v3"
)

// Config is a machine config as a node holds it. What is newer than machinery is kept as
// text, and read back intact. The documents that have an effect show in the Provider as their old sections.
type Config struct {
	config.Provider
	// Partitions are the volumes that it takes out of EPHEMERAL.
	Partitions []string

	raw      []byte
	newer    string
	refusals []error
	// installOptional is true where a config need not say how to install.
	installOptional bool
	unattended      *unattendedInstall
}

// Bytes returns the config exactly as it was applied.
func (c *Config) Bytes() ([]byte, error) { return c.raw, nil }

// Canonical returns the text that diffs compare.
func (c *Config) Canonical() (string, error) {
	text, err := c.EncodeBytes(encoder.WithComments(encoder.CommentsDisabled))
	return string(text) + c.newer, err
}

// Load parses a machine config as the release would.
func (r Release) Load(raw []byte) (*Config, error) {
	c := &Config{raw: raw, installOptional: r.Minor >= 14}
	known, err := r.separate(c)
	if err != nil {
		return nil, err
	}
	if c.Provider, err = configloader.NewFromBytes(known); err != nil {
		return nil, err
	}
	return c, nil
}

// separate returns what machinery can decode of c, and sets aside what only a
// newer release can. It rejects what is too new for r.
func (r Release) separate(c *Config) (known []byte, err error) {
	var keep, aside []*yaml.Node
	docs := documents(c.raw)
	if c.refusals = refusals(docs); r.Minor >= 14 {
		takeEffect(docs)
	}
	for _, doc := range docs {
		kind, name := text(doc, "kind"), text(doc, "name")
		switch since := kindSince(kind); {
		case since > r.Minor:
			return nil, r.decodeError(doc, fmt.Errorf("%q %q: not registered", kind, text(doc, "apiVersion")))
		case since > machineryMinor && directive(doc):
			return nil, r.decodeError(doc, errors.New("unknown keys found during decoding:\n$patch"))
		case kind == installKind:
			aside = append(aside, doc)
			if err := doc.Decode(&c.unattended); err != nil {
				return nil, r.decodeError(doc, err)
			}
		case since > machineryMinor, r.Minor >= 13 && leavesSpace(doc):
			aside = append(aside, doc)
		case r.Minor >= 14 && kind == "VolumeConfig" && slices.Contains(dedicatedVolumes, name):
			aside = append(aside, doc)
			if child(doc, "provisioning") != nil {
				c.Partitions = append(c.Partitions, name)
			}
		default:
			fields, err := r.takeNewFields(doc)
			if err != nil {
				return nil, r.decodeError(doc, err)
			}
			keep, aside = append(keep, doc), slices.Concat(aside, fields, r.takeListArguments(doc))
		}
	}
	if len(aside) == 0 {
		return c.raw, nil
	}
	knownText, knownErr := join(keep)
	c.newer, err = join(aside)
	return []byte(knownText), errors.Join(knownErr, err)
}

// leavesSpace reports whether a volume has a negative maxSize, which Talos 1.13 allows.
func leavesSpace(doc *yaml.Node) bool {
	size := at(doc, "provisioning.maxSize")
	return size != nil && strings.HasPrefix(size.Value, "-")
}

// takeNewFields removes the keys that only a release newer than machinery knows.
func (r Release) takeNewFields(doc *yaml.Node) (taken []*yaml.Node, err error) {
	for _, field := range newFields {
		if field.kind != text(doc, "kind") {
			continue
		}
		path := strings.Split(field.path, ".")
		last := len(path) - 1
		for _, parent := range descend(doc, path[:last]) {
			switch value := child(parent, path[last]); {
			case value == nil:
			case field.since > r.Minor:
				keys, err := yaml.Marshal(nest(path, value))
				return nil, errors.Join(fmt.Errorf("unknown keys found during decoding:\n%s", keys), err)
			case field.since > machineryMinor:
				at := slices.Index(parent.Content, value)
				parent.Content = slices.Delete(parent.Content, at-1, at+1)
				taken = append(taken, nest(path, value))
			}
		}
	}
	return taken, nil
}

// takeListArguments removes the extraArgs that have several values, which Talos 1.13 allows.
func (r Release) takeListArguments(doc *yaml.Node) (taken []*yaml.Node) {
	if r.Minor < 13 {
		return nil
	}
	for _, owner := range []string{"machine.kubelet", "cluster.apiServer", "cluster.controllerManager", "cluster.etcd", "cluster.proxy", "cluster.scheduler"} {
		path := strings.Split(owner+".extraArgs", ".")
		for _, arguments := range descend(doc, path) {
			var kept []*yaml.Node
			for pair := range slices.Chunk(arguments.Content, 2) {
				if pair[1].Kind == yaml.SequenceNode {
					taken = append(taken, nest(append(path, pair[0].Value), pair[1]))
				} else {
					kept = append(kept, pair...)
				}
			}
			arguments.Content = kept
		}
	}
	return taken
}

func (r Release) decodeError(doc *yaml.Node, err error) error {
	if r.Minor < machineryMinor {
		return err
	}
	return fmt.Errorf("error decoding document %s/%s/%s (line %d): %w",
		text(doc, "apiVersion"), text(doc, "kind"), text(doc, "name"), doc.Line, err)
}
