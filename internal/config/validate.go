package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	clusterName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@-]*$`)
	dnsLabel    = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	versionText = regexp.MustCompile(`^[vV]?(\d+\.\d+)(\.\d+)?(-[0-9A-Za-z.-]+)?$`)
)

// validate applies the defaults, puts each setting in its usual spelling, and checks what the document alone can show.
func (l *loader) validate() {
	c := l.cfg
	if c.Version != 1 {
		l.reject(&c.Version, fmt.Sprintf("this bootui reads version 1 of the config, not %d", c.Version), "write `version: 1`, or upgrade bootui")
	}
	if !clusterName.MatchString(c.Name) || len(c.Name) > 253 {
		l.reject(&c.Name, fmt.Sprintf("%q cannot be the name of a cluster", c.Name), "use letters, digits, dots and dashes")
	}
	l.validateKubeconfig(&c.Kubeconfig)
	l.validateApps(c.Apps)
	if c.Talos != nil && l.usable(c.Talos) {
		l.validateTalos(c.Talos)
	}
}

func (l *loader) validateKubeconfig(k *Kubeconfig) {
	if l.cfg.Talos != nil {
		for _, address := range []any{&k.From, &k.Context, &k.Server} {
			if l.usable(address) {
				l.reject(address, "talos makes a cluster and kubeconfig names an existing one: a config cannot do both",
					"remove one of them; beside talos, kubeconfig may only set merge")
				return
			}
		}
		return
	}
	switch {
	case l.field(&l.cfg.Talos).faulty || l.field(k).faulty || l.field(&k.From).set:
	case l.field(k).set:
		l.reject(&k.From, `kubeconfig needs "from"`, sourceForms)
	default:
		l.reject(k, "the config names no cluster", "add talos to make one, or `kubeconfig: {from: PATH}` for one that exists")
	}
	if k.Server != "" && !strings.Contains(k.Server, "://") {
		k.Server = "https://" + k.Server
	}
	l.checkURL(&k.Server, "server", "https", "http")
}

// checkURL checks an optional URL. The message does not quote it, since it may hold a password.
func (l *loader) checkURL(text *string, name string, schemes ...string) {
	if *text == "" {
		return
	}
	switch u, err := url.Parse(*text); {
	case err != nil && strings.Contains(*text, "@"):
		l.reject(text, name+" is not a URL that bootui can use", "percent-encode its login: write / as %2F, # as %23, ? as %3F and % as %25")
	case err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme):
		l.reject(text, name+" is not a URL that bootui can use", "start it with "+strings.Join(schemes, ":// or ")+":// and a host")
	}
}

// normalizeVersion spells a version as vMAJOR.MINOR.PATCH.
func (l *loader) normalizeVersion(text *string, name, example string) {
	match := versionText.FindStringSubmatch(*text)
	if match == nil {
		l.reject(text, fmt.Sprintf("%s %q is not a version", name, *text), "write it like "+example)
		return
	}
	*text = "v" + match[1] + cmp.Or(match[2], ".0") + match[3]
}

// choose sets an optional setting to the choice that it spells, whatever its case and dashes.
func choose[T ~string](l *loader, text *T, name string, choices ...T) {
	if *text == "" {
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = string(choice); fold(string(*text)) == names[i] {
			*text = choice
			return
		}
	}
	l.reject(text, fmt.Sprintf("%s cannot be %q", name, *text), didYouMean(string(*text), names, "write one of "+strings.Join(names, ", ")))
}

func isDNSName(name string) bool {
	const longest = 253
	return len(name) <= longest && !slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return !dnsLabel.MatchString(label) })
}
