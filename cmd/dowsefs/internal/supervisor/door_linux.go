package supervisor

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
)

// door is the socket between an indexer and its parent. The parent sends a descriptor with each
// message, and shuts its side to stop the indexer. The indexer sends only its last word.
//
// That word stands for its exit: a process that has a thread stuck in a hung share neither
// ends nor closes its descriptors.
type door struct{ *net.UnixConn }

// What a message brings.
const (
	bringsConnection byte = iota
	bringsIndexFolder
	bringsLastWord // followed by the reason, if it failed
)

const longestLastWord = 32 << 10

// socketPair returns one end to use, and one to give away.
func socketPair(kind int) (*net.UnixConn, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, err := adoptSocket(pair[0])
	if err != nil {
		return nil, nil, errors.Join(err, unix.Close(pair[1]))
	}
	return ours, os.NewFile(uintptr(pair[1]), "socket"), nil
}

func adoptSocket(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	socket, _ := conn.(*net.UnixConn)
	return socket, err
}

func (d door) send(brings byte, file *os.File) error {
	if _, _, err := d.WriteMsgUnix([]byte{brings}, unix.UnixRights(int(file.Fd())), nil); err != nil {
		return control.ErrGone
	}
	return nil
}

// receive fails once the parent has hung up.
func (d door) receive() (brings byte, fd int, _ error) {
	message, rights := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := d.ReadMsgUnix(message, rights)
	attached, _ := unix.ParseSocketControlMessage(rights[:size])
	if err != nil || len(attached) != 1 {
		return 0, -1, control.ErrGone
	}
	fds, err := unix.ParseUnixRights(&attached[0])
	if err != nil || len(fds) != 1 {
		return 0, -1, control.ErrGone
	}
	return message[0], fds[0], nil
}

// connect opens a connection to the indexer.
func (d door) connect() (net.Conn, error) {
	ours, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if err := d.send(bringsConnection, theirs); err != nil {
		_ = ours.Close()
		return nil, err
	}
	return ours, nil
}

// sayLastWord fails if the parent is dead.
func (d door) sayLastWord(reason error) error {
	word := []byte{bringsLastWord}
	if reason != nil {
		word = append(word, reason.Error()...)
	}
	_, err := d.Write(word[:min(len(word), longestLastWord)])
	return err
}

func (d door) awaitLastWord() (reason string, said bool) {
	word := make([]byte, longestLastWord)
	n, err := d.Read(word)
	if errors.Is(err, unix.ECONNRESET) {
		n, err = d.Read(word) // it left messages unread, which the kernel reports first
	}
	if err != nil {
		return "", false
	}
	return string(word[1:n]), true
}
