package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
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
	// NFS grants an exclusive lock only on a file that is open for writing. On CIFS
	// the lock is mandatory: only the descriptor that holds it can read or write.
	file, err := os.OpenFile(filepath.Join(dir, lockName), os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	if err := claim(file, dir); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	sweep(dir)
	// Closing alone would leave the lock with a child that is between fork and exec.
	return func() error { return errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_UN), file.Close()) }, nil
}

// claim locks an open lock file and writes this process's name into it.
func claim(file *os.File, dir string) error {
	switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK), errors.Is(err, syscall.EACCES): // the second on CIFS
		holder, _ := io.ReadAll(file)
		return fmt.Errorf("%s is %w by another emucal (%s)\n  wait for it to end, or choose another folder with --out",
			dir, ErrLocked, cmp.Or(strings.TrimSpace(string(holder)), "process unknown"))
	case err != nil:
		return fmt.Errorf("locking %s: %w", dir, err)
	}
	if err := file.Truncate(0); err != nil {
		return err
	}
	host, _ := os.Hostname()
	_, err := fmt.Fprintf(file, "process %d on %s, since %s\n", os.Getpid(), host, time.Now().Format(time.DateTime))
	return err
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
