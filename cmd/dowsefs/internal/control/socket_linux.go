package control

import (
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/rpc"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"dowsefs/query"
)

// Listener is the socket of the commands. It is abstract, so that every user of a
// shared mount can reach it, and its name is random, so that none can take it
// first. It knows each caller by the kernel's word.
type Listener struct {
	socket *net.UnixListener
	// Address is what [Dial] takes.
	Address string
}

// Listen opens a socket, on which callers wait until [Listener.Serve].
func Listen() (*Listener, error) {
	address := "@dowsefs-" + rand.Text()
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: address})
	return &Listener{socket: socket, Address: address}, err
}

// Close stops taking callers.
func (l *Listener) Close() error { return l.socket.Close() }

// Serve answers the owner and root, and others if shared, until Close.
func (l *Listener) Serve(backend Backend, shared bool) {
	// Descriptors that callers take are missing from the mount.
	const mostGuests, mostInput = 256, 16 << 20
	guests := make(chan struct{}, mostGuests)
	for {
		conn, err := l.socket.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go func() {
			defer conn.Close()
			peer, _, err := peerOf(conn)
			s := &service{backend: backend, peer: &peer}
			var input io.Reader = conn
			if s.mayControl() != nil {
				select {
				case guests <- struct{}{}:
					defer func() { <-guests }()
				default:
					return
				}
				input = io.LimitReader(conn, mostInput)
			}
			server := rpc.NewServer()
			if err == nil && (shared || s.mayControl() == nil) && server.RegisterName("Index", s) == nil {
				server.ServeConn(struct {
					io.Reader
					io.WriteCloser
				}{input, conn})
			}
		}()
	}
}

// Dial connects to a listener. Unless owner is negative, that user or root must
// run it: anybody can take over the name that a killed process leaves in a file.
func Dial(address string, owner int) (*Client, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: address})
	if err != nil {
		return nil, err
	}
	peer, pid, err := peerOf(conn)
	if err == nil && owner >= 0 && peer.UID != 0 && int(peer.UID) != owner {
		err = os.ErrPermission
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	client := NewClient(conn, nil)
	client.Peer = pid
	return client, nil
}

func peerOf(conn *net.UnixConn) (peer query.Caller, pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return peer, 0, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		var credentials *unix.Ucred
		if credentials, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil {
			return
		}
		peer.UID, pid = credentials.Uid, int(credentials.Pid)
		peer.Groups, err = groupsOf(fd)
		peer.Groups = append(peer.Groups, credentials.Gid)
	})
	return peer, pid, errors.Join(err, controlErr)
}

func groupsOf(socket uintptr) ([]uint32, error) {
	for groups := make([]uint32, 64); ; {
		size := uint32(4 * len(groups))
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, socket, unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&groups[0])), uintptr(unsafe.Pointer(&size)), 0)
		switch errno {
		case 0:
			return groups[:size/4], nil
		case unix.ERANGE:
			groups = make([]uint32, size/4)
		default:
			return nil, errno
		}
	}
}
