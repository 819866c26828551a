package machine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"bootui/internal/lab/etcddb"
	"bootui/internal/lab/fault"
)

const chunkSize = 32 * 1024

// recovery is an accepted request to restore the uploaded snapshot. Only this boot knows of it.
type recovery struct{ skipHashCheck bool }

// EtcdSnapshot needs no leader, and ends without an error even if etcd fails midway.
func (a machineAPI) EtcdSnapshot(_ *machineapi.EtcdSnapshotRequest, stream grpc.ServerStreamingServer[common.Data]) error {
	var member *etcdMember
	if err := a.withEtcd(stream.Context(), "etcd snapshot", true, func(m *etcdMember) error {
		member = m
		return nil
	}); err != nil {
		return err
	}
	file, err := member.snapshot(stream.Context())
	switch {
	case err != nil:
		return fmt.Errorf("failed reading etcd snapshot: %w", err)
	case a.has(fault.SnapshotShort):
		return sendData(stream, file[:len(file)/2])
	case a.has(fault.SnapshotDamaged):
		return sendData(stream, damaged(file))
	}
	return member.send(stream, "EtcdSnapshot", file)
}

// damaged changes a byte near the end, where it spoils the hash but not the database.
func damaged(file []byte) []byte {
	file = slices.Clone(file)
	if at := len(etcddb.WithoutHash(file)) - 1; at >= 0 {
		file[at]++
	}
	return file
}

// snapshot is not called under the lock.
func (m *etcdMember) snapshot(ctx context.Context) ([]byte, error) {
	if stale := locked(m.node.site, func() func() ([]byte, error) { return m.stale }); stale != nil {
		return stale()
	}
	return m.node.site.snapshot(ctx, m.cluster)
}

func (s *Site) snapshot(ctx context.Context, c *etcdCluster) (file []byte, err error) {
	if s.opts.Snapshot != nil {
		var written bytes.Buffer
		err = s.opts.Snapshot(ctx, c.id, &written)
		return written.Bytes(), err
	}
	if file = etcddb.WithoutHash(c.origin); file == nil {
		file, err = etcddb.Empty()
	}
	return etcddb.WithHash(file), err
}

// freeze keeps the data of a member as it was when it was cut off.
func (s *system) freeze(m *etcdMember) {
	switch {
	case !m.cutOff():
		m.stale = nil
	case m.stale == nil:
		take := sync.OnceValues(func() ([]byte, error) { return s.site.snapshot(s.site.ctx, m.cluster) })
		m.stale = take
		go take() //nolint:errcheck // a later caller gets the error
	}
}

func (m *etcdMember) send(stream grpc.ServerStreamingServer[common.Data], method string, file []byte) error {
	if err := sendData(stream, file); err != nil {
		return err
	}
	m.node.recordSnapshot(m.cluster.id, method, file)
	return nil
}

func sendData(stream grpc.ServerStreamingServer[common.Data], data []byte) error {
	for chunk := range slices.Chunk(data, chunkSize) {
		if err := stream.Send(&common.Data{Bytes: chunk}); err != nil {
			return err
		}
	}
	return nil
}

// EtcdRecover stores whatever it is sent, even on a node that has data.
func (a machineAPI) EtcdRecover(stream grpc.ClientStreamingServer[common.Data, machineapi.EtcdRecoverResponse]) error {
	if !locked(a.site, a.mounted) {
		return status.Error(codes.FailedPrecondition, "etcd service is not ready for recovery yet")
	}
	if err := a.requireControlPlane("etcd recover"); err != nil {
		return err
	}
	file := []byte{}
	data, err := stream.Recv()
	for ; err == nil; data, err = stream.Recv() {
		file = append(file, data.GetBytes()...)
	}
	whole := errors.Is(err, io.EOF)
	switch {
	case !whole:
		file = nil
	case a.has(fault.UploadDamaged):
		file = damaged(file)
	}
	a.site.mu.Lock()
	if a.ctx.Err() == nil {
		a.upload = file
	}
	a.site.mu.Unlock()
	if !whole {
		return err
	}
	return stream.SendAndClose(&machineapi.EtcdRecoverResponse{Messages: one(&machineapi.EtcdRecover{})})
}

// recoverEtcd runs in etcd's pre state, so for a while the node looks as if it had not been asked.
func (s *system) recoverEtcd(svc *service) {
	if s.strikes(fault.RestoreForgotten) {
		s.haltFor(string(fault.RestoreForgotten))
		return
	}
	if svc.elapsed() < restoreTime || s.has(fault.SlowRestore) {
		return
	}
	if err := s.restore(); err != nil {
		svc.set(stateFailed, "Failed to run pre stage: "+err.Error())
	}
	s.recovery, s.bootstraps = nil, 1
}

// restore copies the file into the data folder before it checks the hash, as etcd does.
func (s *system) restore() error {
	if s.upload == nil {
		return fmt.Errorf("error verifying snapshot: stat %s: no such file or directory", constants.EtcdRecoverySnapshotPath)
	}
	about, err := etcddb.Verify(s.upload)
	if err != nil {
		return fmt.Errorf("error verifying snapshot: %w", err)
	}
	s.logf("machined", "recovering etcd from snapshot: hash %08x, revision %d, total keys %d, total size %d",
		about.Hash, about.Revision, about.Keys, about.Size)
	if err := etcddb.CheckHash(s.upload); err != nil && !s.recovery.skipHashCheck {
		s.halfRestored = etcddb.WithoutHash(s.upload)
		return fmt.Errorf("error recovering from the snapshot: %w", err)
	}
	s.formEtcd("Bootstrap", s.upload)
	s.upload = nil
	return nil
}
