package machine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/meta"
	"github.com/siderolabs/talos/pkg/machinery/resources/cluster"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"github.com/siderolabs/talos/pkg/machinery/role"
	"google.golang.org/grpc/codes"

	"bootui/internal/lab/fault"
)

// wipe resets a node without grace. With no labels it wipes the whole disk.
func (s *site) wipe(c *client.Client, labels ...string) error {
	request := &machineapi.ResetRequest{Reboot: true}
	for _, label := range labels {
		request.SystemPartitionsToWipe = append(request.SystemPartitionsToWipe, &machineapi.ResetPartitionSpec{Label: label, Wipe: true})
	}
	return c.ResetGeneric(s.Context(), request)
}

func TestWhatOutlivesEachWipe(t *testing.T) {
	s := start(t, "v1.12.6", single)
	c, maintenance := s.install("cp-1")[0], s.insecure("cp-1")
	s.is(s.as(role.Operator, "cp-1").MetaWrite(t.Context(), meta.UserReserved1, nil), codes.PermissionDenied, "not authorized")
	s.is(c.MetaDelete(t.Context(), meta.UserReserved1), codes.NotFound, "meta key not found")
	s.is(c.MetaWrite(t.Context(), meta.UserReserved1, make([]byte, 256*1024)), codes.ResourceExhausted, "meta write failed")
	s.is(c.MetaWrite(t.Context(), meta.UserReserved1, []byte("mark")), codes.OK, "")
	identity := must(specs[*cluster.Identity](s, c))

	s.rebooted(c, func() error { return s.wipe(c, "EPHEMERAL") })
	s.contains(must(specs[*runtime.MetaKey](s, c)), "Value:mark")
	s.contains(must(specs[*cluster.Identity](s, c)), identity)

	s.is(s.wipe(c, "EPHEMERAL", "STATE"), codes.OK, "")
	s.awaitStage(maintenance, "maintenance")
	awaitResource[*runtime.MetaKey](s, maintenance, "Value:mark")
	s.is(maintenance.MetaDelete(t.Context(), meta.UserReserved1), codes.Unimplemented, "API is not implemented in maintenance mode")
	s.install("cp-1")
	s.contains(must(specs[*runtime.MetaKey](s, c)), "Value:mark")
	if after := must(specs[*cluster.Identity](s, c)); after == identity || after == "[]" {
		t.Errorf("the identity was %s, and is %s after STATE was wiped", identity, after)
	}

	s.is(s.wipe(c), codes.OK, "")
	s.awaitStage(maintenance, "maintenance")
	awaitResource[*runtime.MetaKey](s, maintenance, "[]")
}

func TestAContainerHasNoMETA(t *testing.T) {
	s := start(t, "v1.12.6", single, "container-mode")
	s.is(s.install("cp-1")[0].MetaWrite(t.Context(), meta.UserReserved1, nil), codes.FailedPrecondition, "method is not supported in container mode")
}

func TestHistory(t *testing.T) {
	s := start(t, "v1.12.6", three[:2])
	clients := s.install(three[:2]...)
	first, second := clients[0], clients[1]
	s.is(s.bootstrap(first), codes.OK, "")
	s.awaitMembers(first, "2 members, 0 learners")
	awaitUp := func(count int) {
		s.await(fmt.Sprintf("<%d>", count), func() (any, error) { return fmt.Sprintf("<%d>", len(s.History().Of("up"))), nil })
	}
	s.is(second.Reboot(t.Context()), codes.OK, "")
	awaitUp(1)
	s.faults.Add(fault.NodeDown, "cp-2")
	s.Settle()
	s.is(s.wipe(first, "EPHEMERAL"), codes.OK, "")
	awaitUp(2)
	s.awaitService(first, "etcd", "Preparing")
	s.is(s.bootstrap(first), codes.OK, "")
	s.awaitService(first, "etcd", etcdHealthy)
	s.is(s.wipe(first), codes.OK, "")
	awaitUp(3)

	var got []string
	for _, e := range s.History() {
		line := fmt.Sprintln(e.Node, e.Kind, e.Cause, e.Partitions, e.Etcd != "", e.LastCopy, len(e.Others))
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	if diff := cmp.Diff([]string{
		"cp-1 found Bootstrap [] true false 0",
		"cp-2 down Reboot [] false false 0", "cp-2 up [] false false 0", "cp-2 down node-down [] false false 0",
		"cp-1 down Reset [] false false 0", "cp-1 wipe Reset [EPHEMERAL] true false 0", "cp-1 up [] false false 0",
		"cp-1 found Bootstrap [] true false 1",
		"cp-1 down Reset [] false false 0", "cp-1 wipe Reset [DISK] true true 0", "cp-1 up [] false false 0",
	}, got); diff != "" {
		t.Fatal(diff)
	}
	if o := s.History().Outages(); len(o) != 4 || o[0].Overlaps(o[1]) || !o[1].Overlaps(o[3]) || !o[1].Until.IsZero() {
		t.Errorf("outages: %+v", o)
	}
}
