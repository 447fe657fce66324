package search

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"time"

	"dowsefs/query"
)

// userID reads the value of owner=.
func userID(ctx context.Context, owner query.Owner) (uint32, error) {
	number := string(owner)
	known, err := user.Lookup(number)
	if err == nil {
		number = known.Uid
	} else if strings.Trim(number, "0123456789") != "" {
		_, uid := account(ctx, number)
		number = cmp.Or(uid, number)
	}
	id, err := strconv.ParseUint(number, 10, 32)
	if err != nil {
		const reason = "in owner=%s, there is no such user; give a login name or a user id"
		return 0, &query.Error{Reason: fmt.Sprintf(reason, owner)}
	}
	return uint32(id), nil
}

// UserNames returns what owner= may call a user.
func UserNames(ctx context.Context, uid uint32) []string {
	number := strconv.FormatUint(uint64(uid), 10)
	known, err := user.LookupId(number)
	if err == nil {
		return []string{number, known.Username}
	}
	name, _ := account(ctx, number)
	if name == "" {
		return []string{number}
	}
	return []string{number, name}
}

// account finds the users of LDAP or a Windows domain, whom only getent sees without cgo.
func account(ctx context.Context, nameOrNumber string) (name, uid string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	line, _ := exec.CommandContext(ctx, "getent", "passwd", "--", nameOrNumber).Output()
	fields := strings.Split(string(line), ":")
	if len(fields) < 3 {
		return "", ""
	}
	return fields[0], fields[2]
}
