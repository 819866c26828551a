package diagnose

import (
	"cmp"
	"slices"
	"sync"
)

// The subjects that pages are listed under.
const (
	running    = "Running bootui"
	machines   = "Talos machines"
	reaching   = "Reaching the cluster"
	charts     = "Charts and manifests"
	workloads  = "Workloads"
	gitOps     = "Flux and git"
	connecting = "Networks and TLS"
)

// section is a run of rules on one subject.
type section struct {
	name  string
	rules []Rule
}

// catalogue ranks the rules. The first match wins, so what bootui knows for
// certain comes first, then root causes, then their symptoms.
var catalogue = sync.OnceValue(func() []section {
	return slices.Concat(declared(), []section{
		{running, runRules()},
		{machines, machineRules()},
		{reaching, kubeRules()},
		{charts, appRules()},
		{gitOps, fluxRules()},

		{running, sopsRules()},
		{machines, talosConfigRules()},
		{machines, talosInstallRules()},
		{machines, talosBootRules()},
		{machines, talosNetworkRules()},
		{reaching, kubeconfigRules()},
		{charts, helmToolRules()},
		{charts, renderRules()},
		{workloads, imageRules()},
		{machines, etcdRules()},
		{machines, etcdWaitRules()},
		{machines, talosAPIRules()},
		{workloads, admissionRules()},
		{workloads, certManagerRules()},
		{workloads, addonRules()},
		{workloads, volumeRules()},
		{workloads, schedulingRules()},
		{workloads, containerRules()},
		{workloads, cniRules()},
		{workloads, crashRules()},
		{workloads, webhookRules()},
		{charts, objectRules()},
		{gitOps, gitRules()},
		{charts, repositoryRules()},
		{reaching, apiRules()},
		{connecting, tlsRules()},
		{workloads, nodeRules()},
		{machines, talosBackgroundRules()},
		{connecting, dialRules()},
		{machines, talosSymptomRules()},
		{charts, releaseRules()},
		{charts, refusalRules()},
		{gitOps, reconcileRules()},
		{workloads, unreadyRules()},
		{workloads, symptomRules()},
		{running, lastResortRules()},
		{workloads, noticeRules()},
	})
})

func declared() []section {
	var sections []section
	for _, subject := range subjects() {
		s := section{name: subject.heading}
		for _, page := range subject.pages {
			for i, rule := range page.Rules {
				rule.Code, rule.retryable = page.Code, page.Retryable
				if i == 0 {
					rule.Title, rule.About, rule.Remedy = page.Title, page.About, page.Fix
				}
				s.rules = append(s.rules, rule)
			}
		}
		sections = append(sections, s)
	}
	return sections
}

var rules = sync.OnceValue(func() []Rule {
	var all []Rule
	remedies := map[string]string{}
	for _, s := range catalogue() {
		for _, r := range s.rules {
			all = append(all, r)
			remedies[r.Code] = cmp.Or(remedies[r.Code], r.Remedy)
		}
	}
	for i := range all {
		all[i].Remedy = remedies[all[i].Code]
	}
	return all
})

// Rules returns every rule, root causes before their symptoms. The caller must
// not change them.
func Rules() []Rule { return rules() }

// Page describes a code in general.
type Page struct {
	Code    string `json:"code"`
	Subject string `json:"subject"`
	Title   string `json:"title"`
	About   string `json:"about"`
	Fix     string `json:"fix"`
	// Retryable means that the same command, with the same config, may yet succeed.
	Retryable bool `json:"retryable"`
	// Rules recognise the problem during a run.
	Rules []Rule `json:"-"`
}

// Pages returns the page of every code, by subject and then by code.
func Pages() []Page {
	pages := []Page{unknownPage()}
	for _, s := range catalogue() {
		for _, r := range s.rules {
			if r.Title != "" {
				pages = append(pages, Page{Code: r.Code, Subject: s.name, Title: r.Title, About: r.About, Fix: blank(r.Remedy)})
			}
		}
	}
	subjects := []string{running, machines, reaching, charts, workloads, gitOps, connecting}
	slices.SortFunc(pages, func(a, b Page) int {
		return cmp.Or(slices.Index(subjects, a.Subject)-slices.Index(subjects, b.Subject), cmp.Compare(a.Code, b.Code))
	})
	return pages
}
