package cluster

import (
	"encoding/base64"
	"strings"
)

// Login is what a client proves itself with. Its zero value is none.
type Login struct {
	// header is the value of Authorization, and secrets are the forms in which an answer may repeat it.
	header  string
	secrets []string
}

// Password returns the login of a user.
func Password(user, password string) Login {
	encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	return Login{"Basic " + encoded, []string{encoded, password}}
}

// Token returns the login of an API key or a bearer token, by the scheme's name in HTTP.
func Token(scheme, token string) Login { return Login{scheme + " " + token, []string{token}} }

// redact returns a text of the cluster's without the secrets.
func (l Login) redact(text string) string {
	for _, secret := range l.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}
