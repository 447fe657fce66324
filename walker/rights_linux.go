package walker

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Rights tells what one user may open, as the source has it now. It asks about each folder
// once, so it serves one search. It is safe for concurrent use.
//
// Root asks the source as that user, and the source's word is final. Where the source cannot be
// told who asks, the user also needs the rights that the modes and POSIX ACLs give.
type Rights struct {
	source *Source
	user   Credentials
	scope  string
	self   bool

	mu      sync.Mutex
	folders map[string]*verdict
}

// verdict is the answer for a folder, for which all but the first to ask wait.
type verdict struct {
	once sync.Once
	err  error
}

// Rights returns the rights of a user who looks down from the folder scope. The first of the
// groups is the primary one.
func (s *Source) Rights(uid uint32, groups []uint32, scope string) *Rights {
	const nogroup = 65534
	user := Credentials{UID: uid, GID: nogroup}
	for i, gid := range groups {
		if i == 0 {
			user.GID = gid
		} else {
			user.Groups = append(user.Groups, int(gid))
		}
	}
	return &Rights{source: s, user: user, scope: scope, self: int(uid) == os.Geteuid(), folders: map[string]*verdict{}}
}

// Close does nothing, since nothing stays open between inquiries.
func (r *Rights) Close() {}

// Owner reports whether the user is root or the one who runs dowsefs, and so can
// read the index folder itself.
func (r *Rights) Owner() bool { return r.self || r.user.UID == 0 }

// MayOpen reports whether the user could come upon path by listing folders from
// the scope down, and read it. Where the source cannot be asked, only the owner
// may.
func (r *Rights) MayOpen(path string, isFolder bool) (may bool) {
	r.Inquire(func() {}, func(ask Inquiry) { may, _ = ask(path, isFolder) })
	return may
}

// Inquiry is [Rights.MayOpen]. It also reports whether the source gave a verdict, and not a failure.
type Inquiry func(path string, isFolder bool) (may, isSure bool)

// Inquire lends an inquiry to one goroutine, which has the user's credentials for that time. It is
// quickest for paths in order. Each file or folder that the source has been asked about is
// followed by a call of answered.
func (r *Rights) Inquire(answered func(), use func(Inquiry)) {
	in := &inquirer{Rights: r, answered: answered, lastFD: -1}
	defer in.close()
	if !r.Owner() && os.Geteuid() == 0 {
		_ = r.user.Do(func() error {
			in.isUser = true
			use(in.ask)
			return nil
		})
	}
	if !in.isUser { // root too may lack the right, as in a container
		use(in.ask)
	}
}

// inquirer asks for rights on one thread.
type inquirer struct {
	*Rights
	answered func()
	// isUser is set if the thread has taken on the user's credentials.
	isUser bool

	lastPath string // the folder that lastFD holds open
	lastFD   int
}

func (in *inquirer) close() {
	if in.lastFD >= 0 {
		_ = unix.Close(in.lastFD)
		in.lastFD = -1
	}
}

func (in *inquirer) ask(path string, isFolder bool) (may, isSure bool) {
	var err error
	switch {
	case in.user.UID == 0:
	case isFolder:
		err = in.enter(path)
	default:
		err = in.check(path, unix.R_OK)
	}
	if isRefusal(err) {
		return false, true
	}
	return err == nil || in.self, err == nil || Gone(err)
}

// isRefusal includes the errors for a user who has no ticket for a server.
func isRefusal(err error) bool {
	return errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM) ||
		errors.Is(err, unix.ENOKEY) || errors.Is(err, unix.EKEYEXPIRED)
}

// enter checks a folder, unless that has been done.
func (in *inquirer) enter(path string) error {
	in.mu.Lock()
	v := in.folders[path]
	if v == nil {
		v = &verdict{}
		in.folders[path] = v
	}
	in.mu.Unlock()
	v.once.Do(func() {
		want := uint32(unix.X_OK)
		if _, isListed := Below(in.scope, path); isListed {
			want |= unix.R_OK
		}
		v.err = in.check(path, want)
	})
	return v.err
}

// check returns nil if the user has some rights to a path, and to the folders above it.
func (in *inquirer) check(path string, want uint32) error {
	folder, name := "", "."
	if path != "" {
		folder, name = Split(path)
		if err := in.enter(folder); err != nil {
			return err
		}
	}
	defer in.answered()
	fd, err := in.hold(folder)
	if err != nil {
		return err
	}
	if err := in.source.automount(path); err != nil {
		return err
	}
	traits := in.source.MountAt(path).Traits
	isHeard := in.self || in.isUser && traits.Rights != ByLogin
	if !isHeard {
		if err := checkModes(fd, name, in.user, want); err != nil {
			return err
		}
	}
	if traits.HasServer {
		return askServer(fd, name, want)
	}
	return access(fd, name, want)
}

// automount mounts what belongs on a path, if that is an automount point. Its own rights say nothing
// of those of the share.
func (s *Source) automount(path string) error {
	if !s.MountAt(path).Automount {
		return nil
	}
	fd, err := s.Open(path, unix.O_PATH|unix.O_DIRECTORY)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err
}

// hold returns a descriptor of a folder, which lasts until the next call.
func (in *inquirer) hold(folder string) (int, error) {
	if in.lastFD >= 0 && in.lastPath == folder {
		return in.lastFD, nil
	}
	in.close()
	fd, err := in.source.Open(folder, unix.O_PATH|unix.O_DIRECTORY)
	if err == nil {
		in.lastPath, in.lastFD = folder, fd
	}
	return fd, err
}
