package walker

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A Maildir keeps its messages in cur, new and tmp. Its folders have the same three, lie beside them,
// and start with a dot.
const maildirSign, maildirFolderSign = "cur", "maildirfolder"

// isMaildirFolder reports whether an entry of an open folder, whose name starts with a dot, is a folder of mail.
func isMaildirFolder(parent int, name string, st Stat) bool {
	if !st.IsFolder() || st.MountRoot || st.isTrigger {
		return false
	}
	if hasMessages(parent, name) {
		_, err := StatAt(parent, Join(name, maildirFolderSign))
		return err == nil || hasMessages(parent, "")
	}
	// What is skipped is not watched, so one that is being made has to be let in before it has messages.
	return hasMessages(parent, "") && isUnfinishedMaildir(parent, name)
}

func hasMessages(parent int, folder string) bool {
	st, err := StatAt(parent, Join(folder, maildirSign))
	return err == nil && st.IsFolder()
}

// isUnfinishedMaildir reports whether a folder holds nothing but what mail programs put beside cur.
func isUnfinishedMaildir(parent int, folder string) bool {
	names, err := namesIn(parent, folder)
	return err == nil && !slices.ContainsFunc(names, func(name string) bool {
		isUsual := slices.Contains([]string{maildirSign, "new", "tmp", maildirFolderSign}, name)
		return !isUsual && name[0] != '.' && !strings.HasPrefix(name, "dovecot") && !strings.HasPrefix(name, "courier")
	})
}

func namesIn(parent int, folder string) ([]string, error) {
	fd, err := openBeneath(parent, folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	return readNames(fd, buffer[:])
}

// affectedMaildirs returns the dot folders that a change of one name in a folder may have made folders
// of mail, or no longer such.
func (s *Source) affectedMaildirs(folder, name string) (folders []string) {
	_, own := Split(folder)
	isSign := name == maildirSign || name == maildirFolderSign
	if strings.HasPrefix(own, ".") && (isSign || s.isUndecided(folder)) {
		folders = append(folders, folder)
	}
	if name != maildirSign {
		return folders
	}
	names, _ := namesIn(s.fd, folder) // a folder that is gone has none
	for _, name := range names {
		if name[0] == '.' {
			folders = append(folders, Join(folder, name))
		}
	}
	return folders
}

// isUndecided reports whether a folder lies in a Maildir and has no cur, so that all its names count.
func (s *Source) isUndecided(path string) bool {
	folder, name := Split(path)
	fd, err := s.Open(folder, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return hasMessages(fd, "") && !hasMessages(fd, name)
}
