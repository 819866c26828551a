package machine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc"
)

// logChunk is small, so that clients meet chunks that end within a line.
const logChunk = 1024

func (a machineAPI) Logs(in *machineapi.LogsRequest, stream grpc.ServerStreamingServer[common.Data]) error {
	tail := int(in.GetTailLines())
	send := func(lines []string) error {
		if tail >= 0 {
			lines = lines[max(len(lines)-tail, 0):]
		}
		tail = -1
		for chunk := range slices.Chunk([]byte(strings.Join(lines, "")), logChunk) {
			if err := stream.Send(&common.Data{Bytes: chunk}); err != nil {
				return err
			}
		}
		return nil
	}
	if in.GetNamespace() != constants.SystemContainerdNamespace {
		lines, err := a.containerLog(in)
		if err != nil {
			return err
		}
		return send(lines)
	}
	if !locked(a.site, func() bool { return a.hasLog(in.GetId()) }) {
		return fmt.Errorf("log %q was not registered", in.GetId())
	}
	return a.readJournal(stream, in.GetFollow(), func(entries []logEntry) error {
		var lines []string
		for _, entry := range entries {
			if entry.service == in.GetId() {
				lines = append(lines, entry.line())
			}
		}
		return send(lines)
	})
}

// hasLog is false for a service that has never started.
func (s *system) hasLog(id string) bool {
	svc := s.findService(id)
	return logEntry{service: id}.onConsole() || svc != nil && (svc.state == stateRunning || svc.state == stateFinished || svc.restarting())
}

func (e logEntry) line() string {
	switch {
	case e.service == "machined":
		return e.time.UTC().Format("2006/01/02 15:04:05.000000") + " [talos] " + e.text + "\n"
	case e.onConsole():
		return e.time.UTC().Format("2006-01-02T15:04:05.000Z") + " ERROR " + e.text + "\n"
	}
	return e.text + "\n"
}

func (a machineAPI) Dmesg(in *machineapi.DmesgRequest, stream grpc.ServerStreamingServer[common.Data]) error {
	skip := in.GetTail()
	return a.readJournal(stream, in.GetFollow(), func(entries []logEntry) error {
		for _, entry := range entries {
			if skip || !entry.onConsole() {
				continue
			}
			for line := range strings.Lines("[talos] " + entry.text + "\n") { // the kernel takes a line at a time
				record := fmt.Appendf(nil, "user: warning: [%s]: %s", entry.time.UTC().Format(time.RFC3339Nano), line)
				if err := stream.Send(&common.Data{Bytes: record}); err != nil {
					return err
				}
			}
		}
		skip = false
		return nil
	})
}

// readJournal passes on what has been logged, and if told to follow, what is logged later.
func (s *system) readJournal(stream grpc.ServerStream, follow bool, use func([]logEntry) error) (err error) {
	cursor := 0
	_ = poll(stream.Context(), func() bool {
		err = use(locked(s.site, func() (entries []logEntry) {
			entries, cursor = s.journal.from(cursor)
			return entries
		}))
		return err != nil || !follow
	})
	return err
}
