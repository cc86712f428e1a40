package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockName = ".lock"

// ErrLocked marks a folder that another process is writing.
var ErrLocked = errors.New("in use")

// Lock creates dir and claims it for this process until unlock is called or the
// process ends, however it ends. A second claim fails and names the holder.
func Lock(dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, lockName)
	// NFS grants an exclusive lock only on a file that is open for writing.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	won, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	if !won {
		holder, _ := os.ReadFile(path)
		return nil, fmt.Errorf("%s is %w by another emucal (%s)\n  wait for it to end, or choose another folder with --out",
			dir, ErrLocked, strings.TrimSpace(string(holder)))
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf("process %d on %s, since %s\n", os.Getpid(), host, time.Now().Format(time.DateTime))
	if err := os.WriteFile(path, []byte(holder), 0o666); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	sweep(dir)
	return lock.Unlock, nil
}

// temporary matches the files that WriteFile leaves when it is killed.
var temporary = regexp.MustCompile(`^\..+\.(arrow|json|html|yaml|checkpoint)\d{6,}$`)

func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if temporary.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // a leftover costs only space
		}
	}
}
