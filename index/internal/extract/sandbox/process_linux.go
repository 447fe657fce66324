package sandbox

import (
	"errors"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The descriptors that a process inherits. The second is the cache of a child that is to be
// prepared, or the output of a program.
const socketFD, extraFD = 3, 4

const packetSize = 64 << 10

// environment is all that a process gets. The runtime would keep the files of its control group open.
var environment = []string{"TZ=UTC", "GODEBUG=containermaxprocs=0,updatemaxprocs=0"}

// process is the parent's end of a child, or of the spawner.
type process struct {
	*os.Process
	socket *net.UnixConn
	exited chan struct{}
	// state is set before exited is closed, and is nil if it could not be learned.
	state *os.ProcessState
}

// newProcess returns a process that is yet to be started, and its own end of the socket.
func newProcess() (*process, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "socket")
	defer ours.Close()
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return &process{socket: conn.(*net.UnixConn), exited: make(chan struct{})}, theirs, nil
}

func (p *process) reap() {
	p.state, _ = p.Wait()
	close(p.exited)
}

// wasKilled may be asked once the process has exited.
func (p *process) wasKilled() bool {
	return p.state != nil && p.state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

func (p *process) hangUp() { _ = p.socket.Close() }

// end does not wait long: a read from a hung share outlasts any signal.
func (p *process) end() {
	_ = p.Kill()
	p.hangUp()
	select {
	case <-p.exited:
	case <-time.After(time.Second):
	}
}

// send writes one packet, with files attached.
func (p *process) send(packet []byte, files ...*os.File) error {
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	_, _, err := p.socket.WriteMsgUnix(packet, unix.UnixRights(fds...), nil)
	return err
}

// listen returns the next packet that the parent sends, and its one or two files. It ends this
// process if the parent has gone.
func listen(buffer []byte) (packet []byte, fds []int) {
	rights := make([]byte, unix.CmsgSpace(2*4))
	for {
		n, size, _, _, err := unix.Recvmsg(socketFD, buffer, rights, unix.MSG_CMSG_CLOEXEC)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		messages, _ := unix.ParseSocketControlMessage(rights[:size])
		if err != nil || len(messages) != 1 {
			os.Exit(0)
		}
		fds, _ = unix.ParseUnixRights(&messages[0])
		return buffer[:n], fds
	}
}
