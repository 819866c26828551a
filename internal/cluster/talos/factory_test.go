package talos

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bootui/internal/cluster"
	"bootui/internal/lab/factory"
	"bootui/internal/lab/fault"
)

func startFactory(t *testing.T, faults ...fault.Name) *factory.Factory {
	set := &fault.Set{}
	for _, name := range faults {
		set.Add(name, "")
	}
	f := must(factory.Start(set))
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func TestTheFactoryIsAskedForVersionsAndExtensions(t *testing.T) {
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer mirror.Close()
	url := startFactory(t).URL()
	for _, c := range []struct {
		factory, version, extensions, says string
		certain                            bool
	}{
		{url, "v1.14.2", "siderolabs/zfs siderolabs/i915-ucode", "<nil>", false},
		{url, "v1.14.2", "siderolabs/zfs siderolabs/iscsi-tool", "has no extension siderolabs/iscsi-tool for Talos v1.14.2", true},
		{url, "v1.14.62", "", "has no Talos v1.14.62", true},
		{mirror.URL, "v1.14.2", "", "404", false},
		{startFactory(t, fault.FactoryDown).URL(), "v1.14.2", "", "503", false},
	} {
		err := Schematic{Factory: c.factory, Extensions: strings.Fields(c.extensions)}.CheckAvailable(t.Context(), c.version)
		if _, certain := errors.AsType[*cluster.ImageError](err); certain != c.certain || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	for version, known := range map[string]bool{"v1.12.6": true, Current: true, "v1.14.62": false, "v1.13.0-rc.9": false, "v1.15.0": false} {
		if knownRelease(version) != known {
			t.Errorf("%s is known: %t", version, !known)
		}
	}
}

func TestANewFactoryIsToldOfEverySchematic(t *testing.T) {
	f := startFactory(t, fault.FactoryNew)
	newer := "customization: {embeddedMachineConfiguration: x, bootloader: grub, secureboot: {enrollKeys: force}, diskImage: {sectorSize: 4096}}"
	for _, s := range []Schematic{{Factory: f.URL()}, must(ParseSchematic(f.URL(), []byte(newer)))} {
		if err := s.Register(t.Context()); err != nil {
			t.Fatal(err)
		}
		if _, err := f.Pull(s.Installer(Current, "metal", false)); err != nil {
			t.Errorf("%s: %v", s.YAML(), err)
		}
	}
}

func TestSchematicsOfBoards(t *testing.T) {
	const stockPi = "ee21ef4a5ef808a9b7484cc0dda0f25075021691c8c09a276591eedb638ea1f9"
	var pi Schematic
	for _, board := range Boards() {
		if board.Name == "rpi_generic" {
			pi = pi.On(board)
		}
	}
	if pi.ID() != stockPi || pi.With(nil).ID() != stockPi {
		t.Errorf("got %s:\n%s", pi.ID(), pi.YAML())
	}
	if more := pi.With([]string{"siderolabs/zfs"}); more.Overlay() != "rpi_generic" || !strings.Contains(string(more.YAML()), "siderolabs/zfs") {
		t.Errorf("with an extension:\n%s", more.YAML())
	}
	private := must(ParseSchematic("", []byte(`customization:
  embeddedMachineConfiguration: hunter2
  extraKernelArgs: [net.ifnames=0, "siderolink.api=https://omni.example.test?jointoken=hunter2"]`)))
	if text := string(private.Public().YAML()); strings.Contains(text, "hunter2") || !strings.Contains(text, "net.ifnames=0") {
		t.Errorf("fit for git:\n%s", text)
	}
}
