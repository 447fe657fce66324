package control

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"net/rpc"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"dowsefs/query"
)

// Listener is the socket of the commands. It is abstract, so that every user of a
// shared mount can reach it, and its name is random, so that none can take it
// first. It knows each caller by the kernel's word.
//
// Anybody can read that name in /proc, so an address also holds a key. Only those
// who can reach the mount or the index folder learn it.
type Listener struct {
	socket *net.UnixListener
	key    string
	// Address is what [Dial] takes.
	Address string
}

// Listen opens a socket, on which callers wait until [Listener.Serve].
func Listen() (*Listener, error) {
	name, key := "@dowsefs-"+rand.Text(), rand.Text()
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: name})
	return &Listener{socket: socket, key: key, Address: name + "/" + key}, err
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
			if err == nil && (shared || s.mayControl() == nil) && l.admits(conn) && server.RegisterName("Index", s) == nil {
				server.ServeConn(struct {
					io.Reader
					io.WriteCloser
				}{input, conn})
			}
		}()
	}
}

func (l *Listener) admits(conn io.Reader) bool {
	key := make([]byte, len(l.key))
	_, err := io.ReadFull(conn, key)
	return err == nil && subtle.ConstantTimeCompare(key, []byte(l.key)) == 1
}

// Dial connects to a listener. Unless owner is negative, that user or root must
// run it: anybody can take over the name that a killed process leaves in a file.
func Dial(address string, owner int) (*Client, error) {
	name, key, _ := strings.Cut(address, "/")
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: name})
	if err != nil {
		return nil, err
	}
	peer, pid, err := peerOf(conn)
	if err == nil && owner >= 0 && peer.UID != 0 && int(peer.UID) != owner {
		err = os.ErrPermission
	}
	if err == nil {
		_, err = io.WriteString(conn, key)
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
