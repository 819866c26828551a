package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"bootui/internal/config/yamlfile"
)

// Limits on the size of a cluster. Those on files are in package yamlfile.
const (
	MaxNodes = 1000
	MaxApps  = 2000
)

// FileName is the name that a new config gets.
const FileName = "bootui.yaml"

// Find returns the path of bootui.yaml, else config.yaml, in dir. If there is neither, the error matches fs.ErrNotExist.
func Find(dir string) (string, error) {
	for _, name := range []string{FileName, "config.yaml", "bootui.yml"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, nil
		}
	}
	return "", missingError{Problems{{
		Message: "there is no bootui.yaml or config.yaml in this folder",
		Fix:     "run `bootui init`, or name a config with --config",
	}}}
}

// missingError is a problem that also matches fs.ErrNotExist.
type missingError struct{ Problems }

func (e missingError) Unwrap() []error { return []error{e.Problems, fs.ErrNotExist} }

// Load reads and checks a config, running the commands that its variables and node list name.
// The error is Problems unless ctx ended. If the document itself decoded, the Config is returned
// beside its Problems, so that a caller can look for more.
func Load(ctx context.Context, path string, opts Options) (*Config, error) {
	data, err := readFile(ctx, path)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fileError(Position{}, path, err)
	}
	return Parse(ctx, path, data, opts)
}

// Empty returns a config with no settings, which can read and seal the files beside path.
func Empty(path string, opts Options) (*Config, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return &Config{
		Path: abs, Dir: filepath.Dir(abs),
		values: map[string]value{}, cache: &sopsCache{}, secrets: &secrets{tell: opts.Secret},
		unsetIn: map[string]Problems{}, mayPrompt: opts.MayPrompt,
	}, nil
}

// Parse is Load for a document that is, or will be, at path.
func Parse(ctx context.Context, path string, data []byte, opts Options) (*Config, error) {
	cfg, err := Empty(path, opts)
	if err != nil {
		return nil, err
	}
	l := &loader{cfg: cfg, file: filepath.Base(cfg.Path), fields: map[any]*field{}, outputs: map[string]output{}, failed: map[string]Problems{}}
	defer func() { cfg.secrets.release(cfg.publicNames()) }()

	root, err := l.root(ctx, data)
	if err != nil {
		return nil, err
	}
	l.resolveVars(ctx, yamlfile.Get(root, "vars"))
	l.decode(ctx, root, reflect.ValueOf(cfg).Elem(), "the config")
	l.validate()
	l.checkFiles(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cfg.Warnings = cfg.Warnings.sorted()
	l.problems = append(l.problems, l.unset...)
	if l.undecoded {
		return nil, l.problems.Err()
	}
	return cfg, l.problems.Err()
}

// loader is the state of one Load.
type loader struct {
	cfg       *Config
	file      string            // the name of the text being decoded
	fields    map[any]*field    // by the address of a field or list item
	outputs   map[string]output // by Source.id, as is failed
	failed    map[string]Problems
	problems  Problems
	unset     Problems // of the unset variables that settings have used
	undecoded bool
	added     int // bytes that variables have added to the document
}

// field is what the decoder knows about one setting.
type field struct {
	pos    Position // of the enclosing map if the key is absent
	set    bool
	faulty bool // already reported, so further checks keep quiet
}

func (l *loader) root(ctx context.Context, data []byte) (*yaml.Node, error) {
	whole := Position{File: l.file}
	text, _, err := l.cfg.plaintext(ctx, Source{Pos: whole, Path: l.cfg.Path}, data)
	if err != nil {
		return nil, asProblems(whole, err)
	}
	docs, faults := yamlfile.Parse(text)
	l.problems = faultProblems(l.file, faults)
	l.undecoded = len(faults) > 0
	switch {
	case len(docs) == 0 && l.undecoded:
	case len(docs) == 0:
		l.report(whole, "the config is empty", "run `bootui init`, or start from config.example.yaml")
	case len(docs) > 1:
		l.report(l.at(docs[1]), "a second YAML document starts here", "a config is one document: remove the --- above this line")
	case docs[0].Kind != yaml.MappingNode:
		l.report(l.at(docs[0]), "the config must be a map of settings", "start it with `version: 1`, as in config.example.yaml")
	case foreignFormat(docs[0]) != "":
		l.report(whole, fmt.Sprintf("this looks like a %s, not a bootui config", foreignFormat(docs[0])), "convert it with `bootui import "+l.file+"`")
	default:
		return docs[0], nil
	}
	return nil, l.problems.Err()
}

func foreignFormat(root *yaml.Node) string {
	switch {
	case yamlfile.Get(root, "version") != nil:
	case yamlfile.Get(root, "clusterName") != nil:
		return "talhelper or topf file"
	case yamlfile.Get(root, "releases") != nil:
		return "helmfile"
	}
	return ""
}

func (l *loader) at(node *yaml.Node) Position { return Position{File: l.file, Line: node.Line} }

func (l *loader) report(pos Position, message, fix string) {
	l.problems = append(l.problems, pos.Problem(message, fix))
}

// field returns what is known about the setting at an address.
func (l *loader) field(address any) *field {
	if l.fields[address] == nil {
		l.fields[address] = &field{pos: Position{File: l.file}}
	}
	return l.fields[address]
}

// reject reports the first problem with the setting at an address.
func (l *loader) reject(address any, message, fix string) {
	if f := l.field(address); !f.faulty {
		f.faulty = true
		l.report(f.pos, message, fix)
	}
}

func (l *loader) warn(address any, message, fix string) {
	l.cfg.Warnings = append(l.cfg.Warnings, l.field(address).pos.Problem(message, fix))
}

// usable reports whether the setting at an address was given and is not known to be wrong.
func (l *loader) usable(address any) bool {
	f := l.field(address)
	return f.set && !f.faulty
}

func faultProblems(file string, faults []yamlfile.Fault) Problems {
	var problems Problems
	for _, fault := range faults {
		problems = append(problems, Position{File: file, Line: fault.Line}.Problem(fault.Message, fault.Fix))
	}
	return problems
}

// asProblems returns the Problems in err, or makes one of it.
func asProblems(pos Position, err error) Problems {
	if problems, ok := errors.AsType[Problems](err); ok {
		return slices.Clone(problems)
	}
	return Problems{pos.Problem(err.Error(), "")}
}
