// Package process starts programs so that none outlives emucal, however it ends.
package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// anchorScript leads a process group and waits on a pipe that only emucal holds
// open. The kernel closes the pipe even when emucal is killed, and the script
// then ends the group and removes its folder, $1. Programs such as timeout and
// mpirun move their children out of the group; on Linux these are found by the
// variable named $2 in their environment, in rounds since they may be forking.
const anchorScript = `trap '' HUP INT PIPE QUIT TERM
echo
read -r _
kill -TERM 0
for round in 1 2 3 4 5; do
	marked=$(grep -lsF "$2=" /proc/[0-9]*/environ)
	[ -n "$marked" ] || break
	for file in $marked; do
		pid=${file#/proc/}
		kill -KILL "${pid%/*}"
	done
done
rm -rf "$1"
kill -KILL 0`

// longestTempDir leaves room, in the 104 bytes of a socket's address, for the
// names of the group's folder, of a folder in it, and of the socket.
const longestTempDir = 45

// Group is a process group with a private folder. One serves many runs in turn,
// so a run pays for nothing but its own start. A program joins the group between
// fork and exec, while it still holds the anchor's pipe itself: there is no
// moment at which emucal could die and leave it unwatched.
type Group struct {
	// Dir is open to this user alone, and is removed with the group.
	Dir string
	// Unmarked leaves the programs' environment as it is, for those that hand it on
	// to work that should outlive the group.
	Unmarked bool

	marker   string
	anchor   *exec.Cmd
	lifeline io.Closer
	closed   sync.Once
}

// NewGroup starts an empty group whose folder is under $TMPDIR.
func NewGroup() (*Group, error) { return newGroup(os.TempDir()) }

// NewSocketGroup starts an empty group whose folder can hold a Unix socket.
func NewSocketGroup() (*Group, error) {
	if len(os.TempDir()) > longestTempDir {
		return newGroup("/tmp")
	}
	return NewGroup()
}

func newGroup(parent string) (*Group, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "emucal-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for runs (TMPDIR says where): %w", err)
	}
	g := &Group{Dir: dir, marker: "EMUCAL_GROUP_" + rand.Text()}
	if err := g.startAnchor(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting a process group: %w", err), os.Remove(dir))
	}
	return g, nil
}

func (g *Group) startAnchor() error {
	g.anchor = exec.Command("/bin/sh", "-c", anchorScript, "emucal-anchor", g.Dir, g.marker) //nolint:noctx // Close ends it.
	g.anchor.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	g.anchor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	ready, err := g.anchor.StdoutPipe()
	if err != nil {
		return err
	}
	if g.lifeline, err = g.anchor.StdinPipe(); err != nil {
		return err
	}
	if err := g.anchor.Start(); err != nil {
		return err
	}
	_, err = ready.Read(make([]byte, 1))
	return err
}

// Start starts cmd in the group.
func (g *Group) Start(cmd *exec.Cmd) error {
	if !g.Unmarked {
		cmd.Env = append(cmd.Environ(), g.marker+"=1")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.anchor.Process.Pid}
	return cmd.Start()
}

// Run runs cmd in the group, and then asks whatever it left in the background to
// end. If ctx is done first, cmd is killed, and the caller should close the group.
func (g *Group) Run(ctx context.Context, cmd *exec.Cmd) error {
	if err := g.Start(cmd); err != nil {
		return err
	}
	defer g.signal(syscall.SIGTERM)
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	return cmd.Wait()
}

// signal cannot reach a stranger: the group's number stays taken until Close has
// waited for the anchor.
func (g *Group) signal(s syscall.Signal) { _ = syscall.Kill(-g.anchor.Process.Pid, s) }

// Close ends every process of the group and removes its folder.
func (g *Group) Close() {
	g.closed.Do(func() {
		_ = g.lifeline.Close()
		g.signal(syscall.SIGCONT) // in case a program stopped its whole group
		_ = g.anchor.Wait()       // it ends by killing itself
		_ = os.RemoveAll(g.Dir)
	})
}
