package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
)

// ErrLost is the error of a call on an index that the cluster does not have.
var ErrLost = errors.New("it does not have the index")

// refusal is an error that the cluster answered with, for a request or one of its items.
type refusal struct {
	Status int `json:"status"`
	Cause  struct {
		Type   string `json:"type"`
		Reason string `json:"reason"`
		// Roots say why a search failed, where Reason only says that it did.
		Roots []struct {
			Reason string `json:"reason"`
		} `json:"root_cause"`
	} `json:"error"`
	// login is kept out of the message, as a proxy may repeat it.
	login Login
}

func (r *refusal) Error() string {
	// The cluster's own words for the first two name the user.
	switch {
	case r.Status == http.StatusUnauthorized:
		return "it asks for credentials, or does not take these; check --engine-credentials"
	case r.Status == http.StatusForbidden && r.Cause.Type != "cluster_block_exception":
		return "these credentials lack the right; grant it on the indexes dowsefs-*"
	case r.Is(ErrLost):
		return ErrLost.Error()
	}
	reason := cmp.Or(r.Cause.Reason, r.Cause.Type, http.StatusText(r.Status))
	if len(r.Cause.Roots) > 0 {
		reason = cmp.Or(r.Cause.Roots[0].Reason, reason)
	}
	return fmt.Sprintf("it answers %d: %.300s", r.Status, r.login.redact(reason))
}

func (r *refusal) Is(target error) bool {
	return target == ErrLost && r.Cause.Type == "index_not_found_exception"
}

// passes reports whether the same request may succeed in a moment.
func (r *refusal) passes() bool {
	return r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout ||
		r.Status >= http.StatusInternalServerError
}

// isAbsent tells a missing document from a missing index.
func isAbsent(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.Status == http.StatusNotFound && refused.Cause.Type == ""
}
