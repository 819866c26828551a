package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bootui/internal/config"
	"bootui/internal/ui/wizard/setup/setuptest"
)

const head = "# mine\nversion: 1\nname: home\ntalos:\n  version: v1.14.2 # pinned\n  kubernetesVersion: v1.37.0\n"

func parse(t *testing.T, text string) *config.Talos {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bootui.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(t.Context(), path, config.Options{})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return cfg.Talos
}

func adding(t *testing.T, text string, presets Presets) *Addition {
	t.Helper()
	a := NewAddition(parse(t, text), Answers{Static: len(presets.Addresses) > 0})
	if err := a.Adopt(setuptest.Machines(2), presets); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAppendKeepsEveryByte(t *testing.T) {
	const flow = "{name: cp-4, role: controlplane, address: 192.0.2.4}"
	for name, parts := range map[string][2]string{ // before and after the new nodes
		"at the end":           {"  nodes:\n    - " + flow + "\n"},
		"with no last newline": {"  nodes:\n    - " + flow},
		"not indented":         {"  nodes:\n  # first\n  - " + flow + "\n", "  # about the VIP\n  vip: 192.0.2.10\n"},
		"before apps":          {"  nodes:\n      - " + flow + " # old\n", "\n# apps follow\napps: []\n"},
		"by name":              {"  nodes:\n    cp-4:\n      role: controlplane\n      address: 192.0.2.4\n      # mac: later\n", "  cni: flannel\n"},
		"after a block of text": {`  nodes:
    - name: cp-4
      role: controlplane
      address: 192.0.2.4
      patches:
        - machine:
            files:
              - content: |
                  text

                  # not a comment
`, "\napps: []\n"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			before, after := strings.ReplaceAll(head+parts[0], "\n", newline), strings.ReplaceAll(parts[1], "\n", newline)
			a := adding(t, before+after, Presets{ControlPlanes: []string{"192.0.2.12"}, Addresses: []string{"192.0.2.11=192.0.2.21"}})
			edited, err := a.Append([]byte(before+after), []string{"192.0.2.53"})
			text := string(edited)
			if err = errors.Join(a.Check(), err); err != nil || !strings.HasPrefix(text, before) || !strings.HasSuffix(text, after) ||
				strings.Count(text, "\n") != strings.Count(text, newline) {
				t.Fatalf("%s: %v\n%q", name, err, text)
			}
			var got []string
			for _, n := range parse(t, text).Nodes {
				got = append(got, fmt.Sprint(n.Name, " ", n.Address, " ", n.Disk.Serial))
			}
			if strings.Join(got, ",") != "cp-4 192.0.2.4 ,worker-1 192.0.2.21 23410,cp-5 192.0.2.12 23410" {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
}

func TestAppendRefusesWhatItCannotEditSafely(t *testing.T) {
	const node = `{"name":"cp-1","role":"controlplane","address":"192.0.2.4"}`
	t.Setenv("NODES", "["+node+"]")
	for _, nodes := range []string{"  nodes: [" + node + "]\n", "  nodes: {env: NODES}\n", "  nodes:\n    env: NODES\n"} {
		if _, err := adding(t, head+nodes, Presets{}).Append([]byte(head+nodes), nil); !errors.Is(err, ErrNotAList) {
			t.Errorf("%q: got %v", nodes, err)
		}
	}
}

func TestAnAdditionKnowsTheDeclaredNodes(t *testing.T) {
	text := head + `  vip: 192.0.2.10
  nodes:
    - {name: cp-1, role: controlplane, address: 192.0.2.4, mac: "52:54:00:12:34:13", bootAddress: 192.0.2.11}
    - {name: cp-2, role: controlplane, address: "192.0.2.12:50000"}
`
	a := adding(t, text, Presets{Names: []string{"192.0.2.11=cp-1"}, Addresses: []string{"192.0.2.11=192.0.2.4", "192.0.2.12=192.0.2.10"}})
	for i, want := range []string{"", "cp-2", "cp-1"} {
		if got := a.Declares(setuptest.Machines(3)[i]); got != want {
			t.Errorf("machine %d is %q, want %q", i, got, want)
		}
	}
	for _, want := range []string{`"cp-1" is taken`, "uses 192.0.2.4 already", "uses 192.0.2.10 already"} {
		if err := a.Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
