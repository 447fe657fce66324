package display

import (
	"fmt"
	"strings"
	"time"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
)

var judges = map[string]string{
	"modes":  "rights by modes and ACLs",
	"server": "rights by the server, asked as each user",
	"login":  "rights by the account that mounted it, and by modes",
}

func volume(v index.Volume) string {
	either := func(holds bool, yes, no string) string {
		if holds {
			return yes
		}
		return no
	}
	traits := []string{
		either(v.Events, "events", "no events"),
		either(v.StableInodes, "stable inode numbers", "no stable inode numbers"),
		either(v.BirthTimes, "birth times", "no birth times"),
		"times to " + time.Duration(v.GrainSeconds*float64(time.Second)).String(),
		"case " + v.Case,
		judges[v.Rights],
	}
	return fmt.Sprintf("%s (%s): %s", v.Path, v.Type, strings.Join(traits, ", "))
}

func outage(v index.Volume) string {
	began := v.OutageBegan.Local().Format(time.DateTime)
	switch {
	case v.Outage == "":
		return ""
	case v.OutageEnded.IsZero():
		return fmt.Sprintf("%s has been offline since %s (%s)", v.Path, began, v.Outage)
	}
	length := max(time.Second, v.OutageEnded.Sub(v.OutageBegan).Round(time.Second))
	return fmt.Sprintf("%s was offline for %s from %s (%s)", v.Path, length, began, v.Outage)
}

func data(d control.Data) string {
	how := "served by the kernel (passthrough)"
	if !d.Passthrough {
		how = "served by dowsefs, without passthrough: " + d.Reason
	}
	if d.Path == "." {
		return how
	}
	return "in " + d.Path + ", " + how
}
