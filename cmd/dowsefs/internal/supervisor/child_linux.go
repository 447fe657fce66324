package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
	"dowsefs/walker"
)

const (
	// closingTime is how long an indexer gets to close the index.
	closingTime = 20 * time.Second
	// ExitTime is how long to wait for a process that has said its last word, or was killed.
	// One that has a thread stuck in a hung share stays until the share answers.
	ExitTime = 3 * time.Second
)

// errStillHeld explains why the stores are locked although their folder was free.
var errStillHeld = errors.New("an earlier indexer still holds the index, most likely because it is stuck in a share " +
	"that does not answer; it lets go when that share answers, or is unmounted with umount -f")

// child is one life of the indexer. Its mutex guards generation.
type child struct {
	config  Config
	command *exec.Cmd
	door    door
	client  *control.Client
	// life, and every call with it, ends when either side hangs up.
	life   context.Context
	hangUp context.CancelFunc
	// opened is closed when it first answers, and silence counts the ticks since it last did.
	opened  chan struct{}
	silence atomic.Int64
	// lastWord gets the reason that it gives for its end, and is closed then.
	lastWord chan string
	// crashed is set by stop if it ended of itself, without giving a reason.
	crashed bool

	mu         sync.Mutex
	generation uint64
	// changed is called when the generation has grown.
	changed func()
}

// startChild starts an indexer, which [child.stop] must end.
func startChild(ctx context.Context, config Config, changed func()) (*child, error) {
	ours, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	command, err := startProcess(config, theirs)
	if err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("starting the indexer: %w", err)
	}
	c := &child{config: config, command: command, door: door{ours}, changed: changed}
	c.opened, c.lastWord = make(chan struct{}), make(chan string, 1)
	c.life, c.hangUp = context.WithCancel(ctx)
	c.client = c.newClient()
	go c.followGeneration()
	go c.killIfHung()
	go func() {
		if reason, said := c.door.awaitLastWord(); said {
			c.lastWord <- reason
		}
		close(c.lastWord)
		c.hangUp()
	}()
	return c, nil
}

func startProcess(config Config, door *os.File) (*exec.Cmd, error) {
	folder := cmp.Or(config.Index, door)
	own := walker.Own{MountDevice: config.MountDevice}
	if st, err := walker.StatAt(int(folder.Fd()), ""); err == nil && st.IsFolder() {
		own.IndexDevice, own.IndexInode = st.Device, st.Inode
	}
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(setup{Own: own, Options: config.Options}); err != nil {
		return nil, err
	}
	command := Self(IndexerCommand)
	command.Stdin, command.Dir = &input, "/"
	command.ExtraFiles = []*os.File{config.Source, folder, door}
	if !config.Options.Passive { // else a person is waiting, who needs no stack trace
		command.Stderr = os.Stderr
	}
	// A Ctrl-C is for the parent, which stops the indexer in good order.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return command, command.Start()
}

// newClient returns a client with connections of its own. Those who call all the time have
// one each, so that they need no new descriptor when the mount has none left.
func (c *child) newClient() *control.Client {
	client := control.NewClient(c.life, c.door.connect)
	client.Heard = c.hear
	return client
}

// hear runs before a reply is handed on: whoever has seen an answer must find the generation behind it.
func (c *child) hear(generation uint64) {
	c.silence.Store(0)
	c.mu.Lock()
	defer c.mu.Unlock()
	if generation > c.generation {
		c.generation = generation
		c.changed()
	}
}

// followGeneration always has a call under way, whose replies are the heartbeat.
func (c *child) followGeneration() {
	const never, pause = ^uint64(0), 20 * time.Millisecond
	defer c.hangUp()
	client := c.newClient()
	seen, err := control.Generation.Do(c.life, client, never)
	if err == nil {
		close(c.opened)
	}
	for err == nil {
		time.Sleep(pause)
		seen, err = control.Generation.Do(c.life, client, seen)
	}
}

// stop hangs up, on which the indexer closes the index, and returns why it ended. After
// that the indexer changes nothing, though its process may stay.
func (c *child) stop() error {
	c.hangUp()
	defer c.door.Close()
	_ = c.door.CloseWrite()
	_ = c.command.Process.Signal(syscall.SIGCONT)
	reason, said := "", false
	select {
	case reason, said = <-c.lastWord:
	case <-time.After(closingTime):
		_ = c.command.Process.Kill()
	}
	exit := c.awaitExit()
	if failure, failed := errors.AsType[*exec.ExitError](exit); failed && !said {
		c.crashed = failure.Exited()
	}
	if c.config.Index != nil {
		reason = strings.ReplaceAll(reason, walker.ProcPath(indexFD), c.config.Index.Name())
	}
	detail, damaged := strings.CutPrefix(reason, index.ErrDamaged.Error())
	switch {
	case damaged || c.crashed && c.config.Options.Passive:
		return fmt.Errorf("%w%s; dowsefs index or dowsefs mount rebuilds it", index.ErrDamaged, detail)
	case strings.Contains(reason, index.ErrInUse.Error()):
		return errStillHeld
	case reason != "":
		return errors.New(reason)
	case exit != nil && !said:
		return fmt.Errorf("the indexer ended with %w", exit)
	}
	return nil
}

func (c *child) awaitExit() error {
	exited := make(chan error, 1)
	go func() { exited <- c.command.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-time.After(ExitTime):
		return errors.New("a call to the kernel that does not return")
	}
}

// Consult opens an index as it was left, for the length of one call. Even that
// takes a process of its own, since damaged files can crash the stores.
func Consult[Request, Reply any](config Config, call control.Call[Request, Reply], request Request) (Reply, error) {
	var none Reply
	config.Options.Passive = true
	c, err := startChild(context.Background(), config, func() {})
	if err != nil {
		return none, err
	}
	reply, err := call.Do(context.Background(), c.client, request)
	if failure := c.stop(); failure != nil {
		return none, failure
	}
	return reply, err
}
