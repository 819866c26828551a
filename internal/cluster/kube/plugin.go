package kube

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/pkg/apis/clientauthentication"
	"k8s.io/client-go/pkg/apis/clientauthentication/install"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"bootui/internal/cluster"
	"bootui/internal/process"
	"bootui/internal/safetext"
)

// plugin runs an exec credential plugin by kubectl's protocol. client-go's own
// runner cannot be cancelled, and hands the plugin the process's terminal.
type plugin struct {
	config  *clientcmdapi.ExecConfig
	version schema.GroupVersion
	codecs  serializer.CodecFactory
	cluster *clientauthentication.Cluster // nil unless the plugin asks for it
	secret  func(...string)

	turn    chan struct{} // held while the plugin runs
	current atomic.Pointer[credential]
}

type credential struct {
	token   string
	cert    tls.Certificate
	expires time.Time
}

// Terminal is where a plugin may talk to the operator.
type Terminal struct {
	In  *os.File
	Err io.Writer
}

// newPlugin returns nil if the kubeconfig has none, or if, as in kubectl, its
// other credentials take precedence.
func newPlugin(kc *kubeconfig, secret func(...string)) (*plugin, error) {
	r := kc.rest
	if kc.exec == nil || r.BearerToken != "" || r.Username != "" || len(r.CertData) > 0 || r.CertFile != "" {
		return nil, nil
	}
	scheme := runtime.NewScheme()
	install.Install(scheme)
	version, err := schema.ParseGroupVersion(kc.exec.APIVersion)
	if err != nil || !scheme.IsVersionRegistered(version) {
		return nil, fmt.Errorf("exec plugin: invalid apiVersion %q", kc.exec.APIVersion)
	}
	p := &plugin{config: kc.exec, version: version, codecs: serializer.NewCodecFactory(scheme), secret: secret, turn: make(chan struct{}, 1)}
	if kc.exec.ProvideClusterInfo {
		withExec := rest.CopyConfig(r)
		withExec.ExecProvider = kc.exec
		p.cluster, err = rest.ConfigToExecCluster(withExec)
	}
	return p, err
}

// pluginSecrets are the arguments and variables that are named like secrets.
func pluginSecrets(config *clientcmdapi.ExecConfig) (secrets []string) {
	settings := pluginEnv(config)
	for i, arg := range config.Args {
		if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && i+1 < len(config.Args) {
			arg += "=" + config.Args[i+1]
		}
		settings = append(settings, arg)
	}
	for _, setting := range settings {
		if name, value, _ := strings.Cut(setting, "="); value != "" && safetext.IsSecret(name, value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

func pluginEnv(config *clientcmdapi.ExecConfig) (env []string) {
	for _, v := range config.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	return env
}

// PromptingPlugin names the kubeconfig's credential plugin, if it has one that may use a terminal.
func (c *Client) PromptingPlugin() string {
	if c.plugin == nil || c.plugin.config.InteractiveMode == clientcmdapi.NeverExecInteractiveMode {
		return ""
	}
	return c.plugin.config.Command
}

// Login runs the kubeconfig's credential plugin, if it has one and its last
// answer is no longer good. With a terminal, the plugin may prompt there.
func (c *Client) Login(ctx context.Context, p cluster.Progress, terminal *Terminal) error {
	if c.plugin == nil {
		return nil
	}
	defer p.Blocked(nil)
	_, err := c.plugin.credential(ctx, p, terminal)
	return err
}

func (p *plugin) credential(ctx context.Context, progress cluster.Progress, terminal *Terminal) (*credential, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if cred := p.current.Load(); cred != nil && (cred.expires.IsZero() || time.Now().Before(cred.expires)) {
		return cred, nil
	}

	stderr := &process.Output{}
	var said []string
	running := func() {
		progress.Blocked(&cluster.PluginError{Command: p.config.Command, Stderr: said, Running: true, Err: errors.New("still running")})
	}
	stderr.Line = func(line string) { // it may be a link to sign in at
		said = append(said, line)
		progress.Log(line)
		running()
	}
	progress.Status("waiting for the credential plugin " + p.config.Command)
	running()
	cred, err := p.run(ctx, stderr, terminal)
	if err != nil {
		return nil, p.failure(ctx, err, stderr.Tail())
	}
	p.current.Store(cred)
	return cred, nil
}

func (p *plugin) failure(ctx context.Context, err error, stderr []string) error {
	failure := &cluster.PluginError{Command: p.config.Command, Stderr: stderr, Err: err}
	if ctx.Err() != nil {
		failure.Running, failure.Err = true, context.Cause(ctx)
		return failure
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		failure.Missing, failure.InstallHint = true, p.config.InstallHint
	}
	return cluster.Permanent(failure)
}

func (p *plugin) run(ctx context.Context, stderr io.Writer, terminal *Terminal) (*credential, error) {
	if terminal == nil && p.config.InteractiveMode == clientcmdapi.AlwaysExecInteractiveMode {
		return nil, errors.New("it needs a terminal (interactiveMode: Always), and none is free")
	}
	interactive := terminal != nil && p.config.InteractiveMode != clientcmdapi.NeverExecInteractiveMode
	request, err := runtime.Encode(p.codecs.LegacyCodec(p.version), &clientauthentication.ExecCredential{
		Spec: clientauthentication.ExecCredentialSpec{Interactive: interactive, Cluster: p.cluster},
	})
	if err != nil {
		return nil, err
	}

	var stdout bytes.Buffer
	cmd := process.Command(ctx, p.config.Command, p.config.Args...)
	cmd.Stdout, cmd.Stderr = &stdout, stderr
	cmd.Env = append(append(os.Environ(), pluginEnv(p.config)...), "KUBERNETES_EXEC_INFO="+string(request))
	if terminal != nil {
		process.ShareTerminal(cmd)
		cmd.Stderr = io.MultiWriter(terminal.Err, stderr)
	}
	if interactive {
		cmd.Stdin = terminal.In
	}
	if err := process.Run(cmd); err != nil {
		return nil, err
	}
	return p.decode(stdout.Bytes())
}

func (p *plugin) decode(stdout []byte) (*credential, error) {
	var answer clientauthentication.ExecCredential
	_, kind, err := p.codecs.UniversalDecoder(p.version).Decode(stdout, nil, &answer)
	switch {
	case err != nil: // the decoder's message could quote a token
		return nil, errors.New("its output is not an ExecCredential")
	case kind.GroupVersion() != p.version:
		return nil, fmt.Errorf("the kubeconfig asks for %s, but it answered in %s", p.version, kind.GroupVersion())
	case answer.Status == nil || answer.Status.Token+answer.Status.ClientKeyData == "":
		return nil, errors.New("it returned neither a token nor a certificate and key")
	}
	status := answer.Status
	p.secret(status.Token, status.ClientKeyData)
	cred := &credential{token: status.Token}
	if status.ExpirationTimestamp != nil {
		cred.expires = status.ExpirationTimestamp.Time
	}
	if status.ClientKeyData != "" || status.ClientCertificateData != "" {
		cred.cert, err = tls.X509KeyPair([]byte(status.ClientCertificateData), []byte(status.ClientKeyData))
	}
	return cred, err
}
