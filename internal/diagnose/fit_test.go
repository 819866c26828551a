package diagnose

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bootui/internal/cluster"
	"bootui/internal/config"
)

func TestAFixFitsTheDistribution(t *testing.T) {
	talosWords := regexp.MustCompile(`(?i)talos|actor ID`)
	for _, s := range samples(t) {
		subject := pageByCode()[s.code].Subject
		onlyTalos := subject == machines || subject == etcd && s.code != "etcd-join-blocked" || talosWords.MatchString(s.text)
		if s.code == Unknown || onlyTalos {
			continue
		}
		if p := ExplainText("k3s[812]: \n" + s.text); p.Fix == "" || strings.Contains(p.Fix, "talosctl") {
			t.Errorf("%s gives k3s no fix, or one for Talos, for %q:\n%s", p.Code, s.text, p.Fix)
		}
	}
}

func TestAChartsNameDoesNotShowWhoFetchedIt(t *testing.T) {
	const denied = `GET "https://registry.example/v2/charts/flux-operator/manifests/1.0.0": response status code 403: denied`
	for start, want := range map[string]string{"Error: INSTALLATION FAILED: ": "helm registry logout", "chart pull error: ": "secretRef"} {
		if p := ExplainText(start + denied); !strings.Contains(p.Fix, want) {
			t.Errorf("after %q, want %q in:\n%s", start, want, p.Fix)
		}
	}
}

// Wording alone cannot show that data is safe to destroy, so no such command may be there to paste.
func TestPastedTextGetsNoCommandThatDestroysData(t *testing.T) {
	destroys := regexp.MustCompile(`(?m)^  .*(?:[^-]reset\b|cluster-reset|\bwipe\b|rm -rf|remove-member|member remove|delete (?:pvc|pv|crd|namespace)\b)`)
	for _, s := range samples(t) {
		if p := ExplainText(s.text); destroys.MatchString(p.Fix) {
			t.Errorf("%s for %q:\n%s", p.Code, s.text, p.Fix)
		}
	}
}

func TestARunFillsWhatItKnows(t *testing.T) {
	cfg := &config.Config{
		Talos: &config.Talos{Nodes: []config.Node{{Name: "cp-2", Role: config.ControlPlane, Address: "192.0.2.12"}}},
		Apps:  []config.App{{Name: "web", Namespace: "shop", Chart: "web", Repo: "https://charts.example.test", Version: "1.0.0"}},
	}
	blank := regexp.MustCompile(`(?m)^  .*\b(?:NODE|CONTROL_PLANE|NAMESPACE|CHART|RELEASE|APP)\b`)
	for _, page := range catalogue() {
		s := newScene(Evidence{Stage: "app/web", Config: cfg, Err: errors.New("failed")}, messages)
		if fix := (facts{scene: s, source: s.sources[0]}).advice(page.Fix); blank.MatchString(fix) {
			t.Errorf("%s leaves a blank to fill in: %s", page.Code, blank.FindString(fix))
		}
	}
}

func TestAMissingCRDIsNotBlamedOnNeedsThatAreThere(t *testing.T) {
	cfg := &config.Config{Apps: []config.App{{Name: "alone"}, {Name: "web", Needs: []string{"operator"}}}}
	missing := errors.New(`no matches for kind "Widget" in version "example.test/v1"`)
	for stage, wantAdvice := range map[string]bool{"app/alone": true, "app/web": false} {
		p := Explain(Evidence{Stage: stage, Config: cfg, Err: missing})
		if p.Code != "crd-missing" || strings.Contains(p.Fix, "to the `needs`") != wantAdvice {
			t.Errorf("%s gets %s: %s", stage, p.Code, p.Fix)
		}
	}
}

func TestSecretsAreHiddenBeforeTextIsCutOrUnquoted(t *testing.T) {
	const secret = `hunter"2 is a\long 'one'`
	redact := strings.NewReplacer(secret, "***").Replace
	for padding := maxFact - len(secret); padding < maxLine+len(secret); padding += 7 {
		text := strings.Repeat("x", padding) + " " + secret
		for _, e := range []Evidence{
			{Err: errors.New("execution error at (web/templates/a.yaml:1:2): " + text)},
			{Err: &cluster.RunAppError{Command: "./smoke.sh", Output: []string{text}, Err: errors.New("exit status 1")}},
			{Findings: []cluster.Finding{crashingPod("fatal: " + text)}},
			{Findings: []cluster.Finding{podFinding("Unhealthy", "Readiness probe failed: "+text)}},
		} {
			e.Redact = redact
			p := Explain(e)
			if all := p.Cause + p.Fix + p.Error + strings.Join(p.Evidence, ""); strings.Contains(all, "hunt") {
				t.Fatalf("a part of the secret shows: %+v", p)
			}
		}
	}
}

func TestTheFatalLineComesFirstAndNothingIsSaidTwice(t *testing.T) {
	const fatal = "FATAL: the setting DATABASE_URL is empty"
	pod, owner := crashingPod("starting", fatal, "shutting down"), unready("StatefulSet", "web")
	p := Explain(Evidence{Stage: "app/web", Err: &cluster.NotReadyError{Objects: []cluster.Finding{owner}}, Findings: []cluster.Finding{owner, pod}})
	if p.Code != "crash-loop" || p.Evidence[0] != fatal || strings.Count(strings.Join(p.Evidence, "\n"), fatal) != 1 {
		t.Errorf("got %+v, want the fatal line first, and once", p)
	}

	odd := podFinding("Odd", "something that no rule knows")
	if p := Explain(Evidence{Err: &cluster.NotReadyError{Objects: []cluster.Finding{odd}}, Findings: []cluster.Finding{odd}}); len(p.Evidence) > 0 {
		t.Errorf("the evidence %q repeats the error %q", p.Evidence, p.Error)
	}
}

func TestUnrelatedProblemsAreBothNamed(t *testing.T) {
	missing := podFinding("ErrImagePull", `Failed to pull image "web:9": web:9: not found`)
	claim := cluster.Finding{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "data", Reason: cluster.ReasonNoDefaultStorageClass}
	p := Explain(aged(lasting, missing, claim))
	if all := p.Code + strings.Join(p.Evidence, "\n"); !strings.Contains(all, "image-not-found") || !strings.Contains(all, "no-storage-class") {
		t.Errorf("got %+v, want both problems", p)
	}
}

func TestAMachineIsBlamedOnlyForAnAppThatWaits(t *testing.T) {
	e := aged(0, crashed("kube-controller-manager", "Error: invalid configuration"), unready("DaemonSet", "web"))
	if e.Err = (&cluster.NotReadyError{}); Explain(e).Code != "control-plane-crashing" {
		t.Errorf("a wait gives %+v", Explain(e))
	}
	if e.Err = errors.New("something else broke"); Explain(e).Code != Unknown {
		t.Errorf("another failure gives %+v", Explain(e))
	}
}

func TestWhatNeedsConfirmingIsShownWhole(t *testing.T) {
	disks := slices.Repeat([]string{"wipe a disk"}, 3*maxEvidence)
	if p := Explain(Evidence{Err: &cluster.ConsentError{Question: "Install?", Details: disks, Flag: "--yes"}}); !slices.Equal(p.Evidence, disks) {
		t.Errorf("got %q", p.Evidence)
	}
}

func TestRetryableSaysWhetherARepeatCanHelp(t *testing.T) {
	for code, want := range map[string]bool{"locked": true, "factory-unreachable": true, "config-invalid": false, "change-refused": false} {
		if p := Explain(Evidence{Err: typedErrors()[code]}); p.Retryable != want {
			t.Errorf("%s: Retryable is %t", code, p.Retryable)
		}
	}
}
