package page

import (
	"strings"
	"testing"

	"dowsefs/fusefs/internal/percent"
)

func TestTheSearchBoxEscapesAllThatANameCannotHold(t *testing.T) {
	class := "/[" + strings.ReplaceAll(percent.Unfit, `\`, `\\`) + "]/g"
	if !strings.Contains(script, class) {
		t.Errorf("box.js lacks %s", class)
	}
}
