package machine_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/iotest"

	"google.golang.org/grpc/codes"

	"bootui/internal/cluster/talos"
	"bootui/internal/lab/etcddb"
	"bootui/internal/lab/fault"
	"bootui/internal/lab/history"
)

func (s *site) snapshot(name string) []byte {
	var file bytes.Buffer
	must(0, s.conn(name).Snapshot(s.Context(), &file))
	return file.Bytes()
}

// emptyEtcd wipes /var, and returns a connection once etcd waits again.
func (s *site) emptyEtcd(name string) *talos.Conn {
	s.Helper()
	c := s.admin(name)
	s.rebooted(c, func() error { return s.wipe(c, "EPHEMERAL") })
	s.awaitService(c, "etcd", "Preparing")
	return s.conn(name)
}

func TestBadSnapshotsEndWell(t *testing.T) {
	s := startCluster(t, "v1.12.6", single)
	for _, name := range []fault.Name{fault.SnapshotShort, fault.SnapshotDamaged} {
		s.faults.Add(name, "")
		s.says(s.conn("cp-1").Snapshot(t.Context(), io.Discard), "the snapshot does not match its checksum")
		s.faults.Clear(name, "")
	}
	s.says(len(s.History().Of(history.Snapshot)), "0")
}

func TestRecoveryFailsAfterItsReply(t *testing.T) {
	s := startCluster(t, "v1.12.6", single)
	snapshot, admin := s.snapshot("cp-1"), s.admin("cp-1")
	c := s.emptyEtcd("cp-1")
	fails := func(upload []byte, want string) {
		if upload != nil {
			s.is(c.UploadSnapshot(t.Context(), bytes.NewReader(upload)), codes.OK, "")
		}
		s.is(c.Recover(t.Context(), false), codes.OK, "")
		s.awaitService(admin, "etcd", "Failed: Failed to run pre stage: "+want)
	}
	fails(nil, "error verifying snapshot: stat /var/lib/etcd.snapshot: no such file or directory")
	fails([]byte("not a database"), "error verifying snapshot: invalid database")
	fails(snapshot[:len(snapshot)/2], "error verifying snapshot: ")
	s.awaitEtcdFiles(admin, "[.]")
	fails(etcddb.WithoutHash(snapshot), "error recovering from the snapshot: snapshot missing hash but --skip-hash-check=false")
	s.awaitEtcdFiles(admin, "[. member]")
	if err := c.Recover(t.Context(), true); !errors.Is(err, talos.ErrRefused) {
		t.Errorf("got %v over the failed restore's data", err)
	}

	c = s.emptyEtcd("cp-1")
	s.faults.Add(fault.UploadDamaged, "")
	fails(snapshot, "error recovering from the snapshot: expected sha256 [")
}

func TestRecovery(t *testing.T) {
	s := startCluster(t, "v1.12.6", three[:2], "restore-forgotten")
	database, old, admin := etcddb.WithoutHash(s.snapshot("cp-1")), s.memberID("cp-1"), s.admin("cp-1")
	s.emptyEtcd("cp-2")
	c := s.emptyEtcd("cp-1")
	broken := errors.New("the disk failed")
	if err := c.UploadSnapshot(t.Context(), iotest.ErrReader(broken)); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	c = s.conn("cp-1")
	s.is(c.UploadSnapshot(t.Context(), bytes.NewReader(database)), codes.OK, "")
	s.rebooted(admin, func() error { return c.Recover(t.Context(), true) })
	s.awaitService(admin, "etcd", "Preparing")
	s.contains(fmt.Sprint(must(s.list(admin, "/var/lib"))), "etcd.snapshot")

	s.is(s.conn("cp-1").Recover(t.Context(), true), codes.OK, "")
	s.awaitMembers(admin, "2 members, 0 learners")
	s.says(must(s.list(admin, "/var/lib")), "[. etcd]")
	if !bytes.Equal(s.Clusters()[0].Snapshot, database) || s.memberID("cp-1") == old {
		t.Error("etcd is not a new cluster with the snapshot's data")
	}
}
