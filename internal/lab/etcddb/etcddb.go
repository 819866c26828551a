// Package etcddb checks and restores etcd's database files, as etcdutl does.
package etcddb

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"go.etcd.io/bbolt"
)

const (
	keyBucket  = "key"
	metaBucket = "meta"
	// A database is a whole number of these, so a remainder is a hash.
	sectorSize = 512
)

// Status describes a database.
type Status struct {
	Hash           uint32
	Revision, Size int64
	Keys           int
}

// Verify reads a whole database. It does not look at the hash that may follow it.
func Verify(file []byte) (status Status, err error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	err = walk(file, func(bucket, key, value []byte) error {
		_, _ = sum.Write(slices.Concat(key, value))
		if string(bucket) == keyBucket {
			status.Keys, status.Revision = status.Keys+1, int64(binary.BigEndian.Uint64(key)) //nolint:gosec // revisions are positive
		}
		return nil
	})
	status.Hash, status.Size = sum.Sum32(), int64(len(file)/sectorSize*sectorSize)
	return status, err
}

// CheckHash compares a snapshot with the SHA-256 at its end.
func CheckHash(file []byte) error {
	if len(file)%sectorSize != sha256.Size {
		return errors.New("snapshot missing hash but --skip-hash-check=false")
	}
	database := WithoutHash(file)
	if got := sha256.Sum256(database); !bytes.Equal(got[:], file[len(database):]) {
		return fmt.Errorf("expected sha256 %v, got %v", file[len(database):], got[:])
	}
	return nil
}

// WithoutHash returns the database in a snapshot.
func WithoutHash(file []byte) []byte {
	if len(file)%sectorSize == sha256.Size {
		return file[:len(file)-sha256.Size]
	}
	return file
}

// WithHash makes a snapshot of a database.
func WithHash(database []byte) []byte {
	sum := sha256.Sum256(database)
	return slices.Concat(database, sum[:])
}

// Empty returns a database with no keys.
func Empty() ([]byte, error) {
	dir, err := os.MkdirTemp("", "etcddb")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "db")
	if err := create(path, func(*bbolt.Tx) error { return nil }); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Restore fills a data folder, so that an etcd that starts a new cluster there
// has the keys of a snapshot, but neither its members nor its place in their log.
func Restore(file []byte, dataDir string) error {
	dir := filepath.Join(dataDir, "member", "snap")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return create(filepath.Join(dir, "db"), func(tx *bbolt.Tx) error {
		return walk(file, func(bucket, key, value []byte) error {
			compaction := string(bucket) == metaBucket && bytes.HasSuffix(key, []byte("CompactRev"))
			if !compaction && string(bucket) != keyBucket && string(bucket) != "lease" {
				return nil
			}
			into, err := tx.CreateBucketIfNotExists(bucket)
			if err != nil {
				return err
			}
			return into.Put(key, bytes.Clone(value))
		})
	})
}

func create(path string, fill func(*bbolt.Tx) error) error {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true})
	if err != nil {
		return err
	}
	return errors.Join(db.Update(func(tx *bbolt.Tx) error {
		_, keysErr := tx.CreateBucket([]byte(keyBucket))
		_, metaErr := tx.CreateBucket([]byte(metaBucket))
		return errors.Join(keysErr, metaErr, fill(tx))
	}), db.Close())
}

// walk visits every key. bbolt trusts its file, so damage shows as a panic or as a memory fault.
func walk(file []byte, visit func(bucket, key, value []byte) error) (err error) {
	copied, err := os.CreateTemp("", "etcddb")
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	_, err = copied.Write(file)
	if err := errors.Join(err, copied.Close()); err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if damage := recover(); damage != nil {
			err = fmt.Errorf("snapshot file integrity check failed: %v", damage)
		}
	}()
	db, err := bbolt.Open(copied.Name(), 0o400, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > int64(len(file)) {
			return errors.New("snapshot file integrity check failed: pages are missing")
		}
		return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
			return bucket.ForEach(func(key, value []byte) error { return visit(name, key, value) })
		})
	})
}
