package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"bootui/internal/lab/etcddb"
	"bootui/internal/lab/fault"
)

const etcdDatabase = "var/lib/etcd/member/snap/db"

// files are the few files that clients look at. None is a file of the host.
func (s *system) files() fs.FS {
	files := fstest.MapFS{"var": {Mode: fs.ModeDir | 0o755}}
	add := func(name, content string) { files[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644} }
	add("proc/sys/kernel/random/boot_id", s.bootID+"\n")
	add("etc/os-release", fmt.Sprintf("NAME=\"Talos\"\nID=talos\nVERSION_ID=%s\nPRETTY_NAME=\"Talos (%[1]s)\"\n", s.release.Tag))
	add("etc/resolv.conf", "nameserver 127.0.0.53\n")
	if !s.mounted() {
		return files
	}
	if s.upload != nil {
		files[relative(constants.EtcdRecoverySnapshotPath)] = &fstest.MapFile{Data: s.upload, Mode: 0o700}
	}
	if s.halfRestored != nil {
		files[etcdDatabase] = &fstest.MapFile{Data: s.halfRestored, Mode: 0o600}
	}
	if s.controlPlane() && !s.leftEtcd {
		files["var/lib/etcd"] = &fstest.MapFile{Mode: fs.ModeDir | 0o700}
	}
	if s.etcdData != nil {
		add(etcdDatabase, "")
		add("var/lib/etcd/member/wal/0000000000000000-0000000000000000.wal", "")
	}
	if s.has(fault.LocalVolumes) {
		add("var/lib/longhorn/replicas/pvc-1/volume.meta", "")
		add("opt/local-path-provisioner/pvc-2/data", "")
	}
	if s.joined {
		add("var/lib/kubelet/pki/kubelet-client-current.pem", "")
	}
	return files
}

// relative turns a machine's path into a name in its fs.FS.
func relative(name string) string { return path.Clean("." + path.Clean("/"+name)) }

func (a machineAPI) List(in *machineapi.ListRequest, stream grpc.ServerStreamingServer[machineapi.FileInfo]) error {
	files, root := locked(a.site, a.files), relative(in.GetRoot())
	if _, err := fs.Stat(files, root); err != nil {
		return fmt.Errorf("lstat %s: no such file or directory", path.Join("/", root))
	}
	depth := 1
	if in.GetRecurse() {
		depth = int(in.GetRecursionDepth())
	}
	return fs.WalkDir(files, root, func(name string, entry fs.DirEntry, _ error) error {
		within := strings.TrimPrefix(name, root+"/")
		switch {
		case name == root && entry.IsDir():
			within = "."
		case name == root:
			within = entry.Name()
		case depth > 0 && strings.Count(within, "/") >= depth:
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return stream.Send(&machineapi.FileInfo{
			Name: path.Join("/", name), RelativeName: within, Size: info.Size(), Mode: uint32(info.Mode()),
			Modified: a.clock().Unix(), IsDir: info.IsDir(),
		})
	})
}

func (a machineAPI) Read(in *machineapi.ReadRequest, stream grpc.ServerStreamingServer[common.Data]) error {
	content, err := fs.ReadFile(locked(a.site, a.files), relative(in.GetPath()))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return status.Errorf(codes.NotFound, "stat %s: no such file or directory", in.GetPath())
	case err != nil:
		return errors.New("path must be a regular file")
	}
	if member := locked(a.site, func() *etcdMember { return a.etcdData }); member != nil && relative(in.GetPath()) == etcdDatabase {
		file, err := member.snapshot(stream.Context())
		if err != nil {
			return err
		}
		return member.send(stream, "Read", etcddb.WithoutHash(file))
	}
	return sendData(stream, content)
}
