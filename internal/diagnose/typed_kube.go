package diagnose

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/safetext"
)

// kubeRules explain the typed errors of the Kubernetes client and its gates.
func kubeRules() []Rule {
	return slices.Concat(credentialRules(), []Rule{
		{Code: "stuck-finalizer", Grace: lasting, Final: true, Match: onError(stuckObject)},
		{Code: "stuck-finalizer", Grace: 2 * briefly, Match: onError(stuckObject)},
		{
			Code: "endpoint-not-provided", Title: "The app that provides the endpoint runs, but the endpoint is silent",
			About:  "With `endpointProvidedBy`, bootui goes through a control plane, and checks the endpoint itself last. The app's pods are ready, so its settings or the network keep the address from answering.",
			Remedy: "Check that the app announces the endpoint's address and port, on an interface in this machine's network. An address pool or announcement policy must be among the apps too. To see which addresses are given out:\n  kubectl --server https://CONTROL_PLANE:6443 get services -A",
			Grace:  lasting,
			Match:  onError(silentEndpoint),
		},
		{
			Code: "wait-unmet", Title: "What a `wait` app waits for did not appear",
			About:  "The object, or its condition, never came to exist. Either nothing makes it, or the app names it wrongly.",
			Remedy: "Check the app's `resource`, `namespace` and `condition`, and that the app which makes the object has run. To see where such objects are:\n  kubectl get KIND -A",
			Grace:  onFailure,
			Match:  unmetWait,
		},
		{
			Code: "command-failed", Title: "The program of a `run` app failed",
			About:  "A `run` app is done when its program exits with status 0. This one did not, or could not be started.",
			Remedy: "Read the program's output in the stage's log, correct the program or the config, and retry. It runs in the config's folder with no shell and no terminal.",
			Match:  onError(failedCommand),
		},
	})
}

func credentialRules() []Rule {
	return []Rule{{
		Code: "kubeconfig-not-written", Title: "The kubeconfig file does not exist yet",
		About:  "bootui waits for the file that `kubeconfig.from` names, because another tool may still be making the cluster.",
		Remedy: "If nothing is going to write that file, correct `kubeconfig.from`. A relative path starts at the config's folder.",
		Grace:  lasting,
		Match: onError(func(e *cluster.KubeconfigAbsentError) *Problem {
			return &Problem{Cause: fmt.Sprintf("The kubeconfig %s has not been written.", e.Path)}
		}),
	}, {
		Code: "kubeconfig-command-failed", Title: "The command that prints the kubeconfig failed",
		About:  "`kubeconfig.from` names a command, and it could not be started or did not exit with status 0.",
		Remedy: "Run the command by hand in the config's folder: it must print the kubeconfig. bootui runs it with no shell, so a pipe or ~ needs one:\n  from: {command: [sh, -c, \"COMMAND\"]}",
		Match: onError(func(e *cluster.KubeconfigCommandError) *Problem {
			lines := strings.Split(e.Error(), "\n")
			return &Problem{Cause: sentence("The kubeconfig's command gave nothing: " + prose(lines[0])), Evidence: lines[1:]}
		}),
	}, {
		Code: "kubeconfig-invalid",
		Match: onError(func(e *cluster.KubeconfigError) *Problem {
			p := &Problem{Cause: sentence("The kubeconfig cannot be used: " + prose(e.Err.Error()))}
			if len(e.Contexts) > 0 {
				p.Evidence = []string{"its contexts: " + strings.Join(e.Contexts, ", ")}
				p.Fix = fmt.Sprintf("Name one of its contexts in the config:\n  kubeconfig:\n    context: %q", e.Contexts[0])
			}
			return p
		}),
	}, {
		Code: "exec-plugin-missing", Final: true,
		Match: onError(missingPlugin),
	}, {
		Code: "exec-plugin-waiting", Title: "The kubeconfig's credential plugin has not answered",
		About:  "The program that the kubeconfig runs for credentials is still running. It may be waiting for a login in a browser, or for a server that does not answer.",
		Remedy: "Finish the login that the plugin asks for. Or stop the stage, log in once with kubectl so that the plugin caches a token, and retry:\n  kubectl get --raw /readyz",
		Grace:  2 * briefly,
		Match: onError(func(e *cluster.PluginError) *Problem {
			if !e.Running {
				return nil
			}
			return &Problem{Cause: fmt.Sprintf("The credential plugin %s has not answered.", e.Command), Evidence: e.Stderr}
		}),
	}, {
		Code: "exec-plugin-failed",
		Match: onError(func(e *cluster.PluginError) *Problem {
			if e.Running {
				return nil
			}
			said := e.Err.Error()
			if len(e.Stderr) > 0 {
				said = e.Stderr[len(e.Stderr)-1]
			}
			return &Problem{
				Cause:    sentence(fmt.Sprintf("The credential plugin %s failed: %s", e.Command, prose(said))),
				Evidence: append(slices.Clone(e.Stderr), e.Err.Error()),
			}
		}),
	}}
}

func missingPlugin(e *cluster.PluginError) *Problem {
	name := e.Command
	if !e.Missing {
		_, rest, found := strings.Cut(strings.Join(e.Stderr, "\n"), `unknown command "`)
		subcommand, program, _ := strings.Cut(rest, `" for "`)
		if !found || !strings.HasPrefix(program, "kubectl") {
			return nil
		}
		name = "kubectl-" + strings.ReplaceAll(subcommand, "-", "_")
	}
	return &Problem{
		Cause:    fmt.Sprintf("The kubeconfig gets its credentials from %s, which is not installed or not on this PATH.", name),
		Evidence: append(slices.Clone(e.Stderr), slices.Collect(strings.Lines(e.InstallHint))...),
		Fix:      "Install it, or put its folder (for krew, ~/.krew/bin) on the PATH. To check:\n  command -v " + safetext.ShellWord(name),
	}
}

// silentEndpoint leaves an endpoint that answers wrongly to the rules about its answer.
func silentEndpoint(e *cluster.EndpointNotProvidedError) *Problem {
	failure, ok := errors.AsType[*cluster.EndpointError](e.Err)
	if !ok || slices.ContainsFunc(failure.Findings, func(f cluster.Finding) bool { return f.Reason != cluster.ReasonEndpointUnreachable }) {
		return nil
	}
	return &Problem{
		Cause:    fmt.Sprintf("App %s is ready, but nothing answers at %s, the endpoint that it should provide.", e.App, e.Endpoint),
		Evidence: Evidence{Findings: failure.Findings}.summary(),
	}
}

// unmetWait leaves a wait with a deeper cause, such as a failing pod, to that cause's rule.
func unmetWait(e Evidence) *Problem {
	unmet, ok := errors.AsType[*cluster.UnmetError](e.Err)
	if !ok || slices.ContainsFunc(e.Findings, func(f cluster.Finding) bool { return f.Kind != unmet.Object.Kind }) {
		return nil
	}
	return &Problem{Cause: sentence(fmt.Sprintf("The %s %s", unmet.Object.Subject(), prose(unmet.Object.Message)))}
}

// stuckObject blames a finalizer, unless it is one that Kubernetes itself clears
// as soon as pods or dependents have gone.
func stuckObject(e *cluster.StuckError) *Problem {
	for _, f := range e.Objects {
		for _, detail := range f.Details {
			finalizer, ok := strings.CutPrefix(detail, cluster.DetailFinalizer)
			if !ok || strings.HasPrefix(finalizer, "kubernetes.io/") || slices.Contains([]string{"foregroundDeletion", "orphan", "customresourcecleanup.apiextensions.k8s.io"}, finalizer) {
				continue
			}
			scope := ""
			if f.Namespace != "" {
				scope = "-n " + safetext.ShellWord(f.Namespace) + " "
			}
			return &Problem{
				Cause:    fmt.Sprintf("The %s cannot go until its finalizer %s is cleared.", f.Subject(), finalizer),
				Evidence: Evidence{Findings: e.Objects}.summary(),
				Fix: "Bring back the controller that owns the finalizer, so that it can finish. As a last resort, which leaves behind whatever it would have cleaned up:\n" +
					fmt.Sprintf(`  kubectl %spatch %s %s --type merge -p '{"metadata":{"finalizers":null}}'`, scope, safetext.ShellWord(strings.ToLower(f.Kind)), safetext.ShellWord(f.Name)),
			}
		}
	}
	return nil
}

func failedCommand(e *cluster.CommandError) *Problem {
	p := &Problem{Cause: sentence(fmt.Sprintf("%s failed: %s", e.Command, prose(e.Err.Error()))), Evidence: e.Output}
	switch {
	case errors.Is(e.Err, exec.ErrNotFound) || errors.Is(e.Err, fs.ErrNotExist):
		p.Fix = "Install the program, or the interpreter that its #! line names. A script beside the config needs a path, such as ./smoke.sh."
	case errors.Is(e.Err, fs.ErrPermission):
		p.Fix = "Make it executable:\n  chmod +x " + safetext.ShellWord(e.Command)
	case strings.Contains(e.Err.Error(), "exec format error"):
		p.Fix = "It is run without a shell, so start the script with:\n  #!/bin/sh"
	}
	return p
}
