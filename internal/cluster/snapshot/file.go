// Package snapshot reads the files that hold etcd's data, and the records that
// bootui keeps beside them. It contacts nothing.
package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"

	"bootui/internal/cluster"
)

const (
	// A database is a whole number of sectors, so a remainder is a checksum or a cut.
	sectorSize = 512
	// boltMagic follows the header of a database's first page.
	boltMagic, boltMagicAt = 0xED0CDAED, 16
	lockTimeout            = time.Second
)

// File is a snapshot, or a copy of a member's database, that has been read from end to end.
type File struct {
	Path   string
	Size   int64
	SHA256 string
	// Copied means that it is a member's database file, which has no checksum of its own.
	Copied bool
	// Record is nil unless there is one beside the file, and it is about this file.
	Record *Record
	Contents
}

// Read verifies a file. If it is not fit to restore, the error is a *cluster.DamagedSnapshotError.
func Read(path string) (*File, error) {
	f := &File{Path: path}
	if err := f.checksum(); err != nil {
		return nil, err
	}
	if err := f.walk(); err != nil {
		return nil, f.damaged(err.Error())
	}
	switch record, err := ReadRecord(path); {
	case errors.Is(err, os.ErrNotExist):
	case err != nil:
		return nil, err
	case record.SHA256 == f.SHA256:
		f.Record = record
	case f.Copied: // otherwise its own checksum shows that the record is another file's
		return nil, f.damaged("it does not match the checksum in " + RecordPath(path))
	}
	return f, nil
}

func (f *File) damaged(reason string) error {
	return &cluster.DamagedSnapshotError{Path: f.Path, Reason: reason}
}

func (f *File) checksum() error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	f.Size = info.Size()
	var magic [4]byte
	if _, err := file.ReadAt(magic[:], boltMagicAt); err != nil || binary.LittleEndian.Uint32(magic[:]) != boltMagic {
		return f.damaged("it is not an etcd database; if it is compressed or encrypted, unpack it first")
	}

	tail := make([]byte, f.Size%sectorSize)
	if f.Copied = len(tail) == 0; !f.Copied && len(tail) != sha256.Size {
		return f.damaged("it is cut short")
	}
	sum := sha256.New()
	if _, err := io.CopyN(sum, file, f.Size-int64(len(tail))); err != nil {
		return err
	}
	if _, err := io.ReadFull(file, tail); err != nil {
		return err
	}
	if !f.Copied && !bytes.Equal(sum.Sum(nil), tail) {
		return f.damaged("it does not match its checksum")
	}
	sum.Write(tail)
	f.SHA256 = hex.EncodeToString(sum.Sum(nil))
	return nil
}

// walk reads every key. bbolt trusts its file, so damage shows as a panic or as a
// memory fault. Its own check is not used, because that can panic in other goroutines.
func (f *File) walk() (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errors.New("its pages are damaged")
		}
	}()
	db, err := bbolt.Open(f.Path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockTimeout})
	if err != nil {
		return fmt.Errorf("it does not open as a database: %w", err)
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > f.Size {
			return errors.New("it is cut short")
		}
		return f.read(tx)
	})
}

// Send gives use the file's bytes. If they have changed since Read, the last read fails.
func (f *File) Send(use func(io.Reader) error) error {
	file, err := os.Open(f.Path)
	if err != nil {
		return cluster.Permanent(err)
	}
	defer file.Close()
	sum := sha256.New()
	return use(io.MultiReader(io.TeeReader(file, sum), atEnd(func() error {
		if hex.EncodeToString(sum.Sum(nil)) != f.SHA256 {
			return cluster.Permanent(f.damaged("it has changed since it was verified"))
		}
		return io.EOF
	})))
}

// Unchanged returns nil if the file is still the one that was verified.
func (f *File) Unchanged() error {
	return f.Send(func(r io.Reader) error {
		_, err := io.Copy(io.Discard, r)
		return err
	})
}

type atEnd func() error

func (verdict atEnd) Read([]byte) (int, error) { return 0, verdict() }
