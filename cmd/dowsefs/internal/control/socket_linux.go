package control

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"dowsefs/query"
)

// Guests get so many connections in all, as their descriptors are missing from the
// mount, and may send so many bytes on each.
const mostGuests, mostInput = 256, 16 << 20

// Listener is the socket of the commands. It is abstract, so that every user of a
// shared mount can reach it, and its name is random, so that none can take it
// first. It knows each caller by the kernel's word.
//
// Anybody can read that name in /proc, so an address also holds a key. Only those
// who can reach the mount or the index folder learn it.
type Listener struct {
	// Address is what [Dial] takes.
	Address string
	socket  *net.UnixListener
	key     string
	guests  chan struct{}
}

// Listen opens a socket, on which callers wait until [Listener.Serve].
func Listen() (*Listener, error) {
	name, key := "@dowsefs-"+rand.Text(), rand.Text()
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: name})
	return &Listener{Address: name + "/" + key, socket: socket, key: key, guests: make(chan struct{}, mostGuests)}, err
}

// Serve starts to answer the owner and root, and guests if shared. The function that it
// returns closes the listener and every connection.
func (l *Listener) Serve(server Server, shared bool) (hangUp func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var open sync.WaitGroup
	open.Go(func() {
		for {
			conn, err := l.socket.AcceptUnix()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(100 * time.Millisecond)
			default:
				open.Go(func() { l.admit(ctx, conn, server, shared) })
			}
		}
	})
	return func() {
		_ = l.socket.Close()
		cancel()
		open.Wait()
	}
}

func (l *Listener) admit(ctx context.Context, conn *net.UnixConn, server Server, shared bool) {
	defer conn.Close()
	s := newStream(ctx, conn)
	defer s.close()
	peer, _, err := peerOf(conn)
	if err != nil || IsGuest(peer) && !shared {
		return
	}
	if IsGuest(peer) {
		select {
		case l.guests <- struct{}{}:
			defer func() { <-l.guests }()
		default:
			return
		}
		s.input.N = mostInput
	}
	key := make([]byte, len(l.key))
	_, err = io.ReadFull(conn, key)
	if err == nil && subtle.ConstantTimeCompare(key, []byte(l.key)) == 1 {
		server.serve(s, &peer)
	}
}

// AnyOwner lets [Dial] reach a listener of any user.
const AnyOwner = -1

// Dial connects to a listener that owner or root runs: anybody can take over the name
// that a killed process leaves in a file.
func Dial(address string, owner int) (*Client, error) {
	first, process, err := dial(address, owner)
	if err != nil {
		return nil, err
	}
	client := NewClient(context.Background(), func() (net.Conn, error) {
		conn, _, err := dial(address, owner)
		if errors.Is(err, unix.ECONNREFUSED) {
			err = ErrGone
		}
		return conn, err
	})
	client.Peer = process
	client.idle <- newStream(client.life, first)
	return client, nil
}

func dial(address string, owner int) (_ net.Conn, process int, _ error) {
	name, key, _ := strings.Cut(address, "/")
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: name})
	if err != nil {
		return nil, 0, err
	}
	peer, process, err := peerOf(conn)
	if err == nil && owner != AnyOwner && peer.UID != 0 && int(peer.UID) != owner {
		err = os.ErrPermission
	}
	if err == nil {
		_, err = io.WriteString(conn, key)
	}
	if err != nil {
		_ = conn.Close()
		return nil, 0, err
	}
	return conn, process, nil
}

func peerOf(conn *net.UnixConn) (peer query.Caller, pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return peer, 0, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		var credentials *unix.Ucred
		credentials, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err != nil {
			return
		}
		peer.UID, pid = credentials.Uid, int(credentials.Pid)
		peer.Groups, err = groupsOf(fd)
		peer.Groups = append([]uint32{credentials.Gid}, peer.Groups...)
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
