package volumes

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"dowsefs/walker"
)

// Plainly words an error of the source without any path, so that entries can share it.
func Plainly(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return err.Error()
}

// refusal is an error together with the volume that gave it.
type refusal struct {
	error
	judge walker.Judge
}

func (r refusal) Unwrap() error { return r.error }

// Attribute returns an error about a path, of which [Remedy] can say more.
func (v *Volumes) Attribute(path string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return refusal{err, v.At(path).Rights}
	}
	return err
}

// Remedy says what to do about an error.
func Remedy(err error) string {
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case !isRefusal:
		return "mend that"
	case refused.judge == walker.ByLogin:
		return "give read access to the account with which the share is mounted"
	case refused.judge == walker.ByServer && os.Geteuid() == 0:
		return "the server refuses root, so run dowsefs on the server or as a user who may read it, " +
			"or let root in (no_root_squash on NFS)"
	}
	return "give the user who runs dowsefs read access"
}
