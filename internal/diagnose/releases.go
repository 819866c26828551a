package diagnose

import (
	"fmt"
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
	"bootui/internal/safetext"
)

// releasePages explain Helm releases, and what apps wait for.
func releasePages() []Page {
	return []Page{{
		Code: "helm-release-locked", Title: "A release is locked by an unfinished operation",
		About: "An install or upgrade that was interrupted leaves its revision pending, and the lock has no owner and no expiry. " +
			"bootui recovers its own releases by itself.",
		Fix: "Make sure that nothing else is working on the release. Then roll back, or uninstall if it never was deployed:\n" +
			"  helm -n {namespace} history {release}\n  helm -n {namespace} rollback {release}",
		Hides: []string{"helm-release-state"},
	}, {
		Code: "helm-release-state", Title: "The release is not in the state that the command needs",
		About: "A failed first install keeps the name in use without being deployed. Releases are kept by namespace, and an uninstall that timed out has " +
			"already removed its record.",
		Fix: "See what Helm has recorded. Upgrade a release that is deployed, and uninstall one that never was. `bootui up` handles these states by itself:\n" +
			"  helm list --all-namespaces --failed --pending --uninstalling --deployed",
		Hides: []string{"timeout"},
	}, {
		Code: "helm-ownership", Title: "An object exists already and is not this release's",
		About: "Helm will not take over an object that it did not make for this release. Talos itself deploys CoreDNS, kube-proxy and Flannel. " +
			"If you adopt from another release, uninstalling that one still deletes the object.",
		Fix: "Turn off the other copy, or adopt the objects on purpose.\n[bootui] To adopt them, add to {app|the app}:\n  takeOwnership: true\n" +
			"[!bootui] To adopt them, give Helm --take-ownership, or give them the label and annotations that the message names.",
		Hides: []string{"object-exists"},
	}, {
		Code: "job-failed", Title: "A Job or Helm hook failed",
		About:     "The Job's pods kept failing or ran out of time. When it is a hook, the whole install, upgrade or uninstall fails with it.",
		Fix:       "Read its log, fix what it complains of, and retry:\n  kubectl -n {namespace} logs job/{job} --all-containers",
		Retryable: true,
		Hides:     []string{"crash-loop"},
		Rules: []Rule{{Grace: briefly, Weight: phrase.Symptom, Match: either(
			onError(failedHook),
			onFinding("Job", "BackoffLimitExceeded", "DeadlineExceeded", "Failed").means("The Job {name} failed."),
		)}},
	}, {
		Code: "wait-unmet", Title: "What a `wait` app waits for did not appear",
		About:     "The object, or its condition, never came to exist. Either nothing makes it, or the app names it wrongly.",
		Fix:       "Check the app's `resource`, `namespace` and `condition`, and that the app which makes the object has run.",
		Retryable: true,
		Rules: []Rule{{Grace: onFailure, Weight: phrase.Generic, Match: onError(func(e *cluster.UnmetError) *Problem {
			return &Problem{
				Cause: fmt.Sprintf("The %s %s", e.Object.Subject(), e.Object.Message),
				Fix: "Check the app's `resource`, `namespace` and `condition`, and that the app which makes the object has run. " +
					"To see where such objects are:\n  kubectl get " +
					safetext.ShellWord(strings.ToLower(e.Object.Kind)) + " -A",
			}
		})}},
	}}
}

// failedHook explains a hook that ran and failed, with its pods' last lines.
func failedHook(hook *cluster.HookError) *Problem {
	if !cluster.IsPermanent(hook.Err) {
		return nil
	}
	object := strings.ToLower(hook.Kind) + "/" + hook.Name
	p := &Problem{
		Cause:    fmt.Sprintf("The chart's %s hook, %s in namespace %s, failed.", hook.Event, object, hook.Namespace),
		Evidence: describeAll(hook.Findings),
		Fix: fmt.Sprintf("Fix what its log complains of, and retry:\n  kubectl -n %s logs %s --all-containers", safetext.ShellWord(hook.Namespace),
			safetext.ShellWord(object)),
	}
	if strings.Contains(hook.Event, "delete") {
		p.Fix += "\nTo remove the release without whatever the hook guards or cleans up, run `bootui down --no-hooks`."
	}
	return p
}
