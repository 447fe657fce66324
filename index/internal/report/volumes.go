package report

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Volume is that of package index.
type Volume struct {
	Path, Type               string
	StableInodes, BirthTimes bool
	GrainSeconds             float64
	Case                     string
	Events                   bool
	Rights, Outage           string
	OutageBegan, OutageEnded time.Time
}

// volumes returns those that are indexed, and that the caller may open.
func (r *Reporter) volumes(ctx context.Context, caller query.Caller) []Volume {
	mounts := r.Volumes.All()
	v := r.Model.View()
	var all []Volume
	for _, m := range mounts {
		if v.Kind(v.Find(m.Path)) == query.Folder && !m.Automount {
			all = append(all, describe(m, v.LastOutage(m.Path)))
		}
	}
	v.Close()
	rights := r.Volumes.Rights(caller, "")
	if !rights.Owner() {
		all = slices.DeleteFunc(all, func(volume Volume) bool {
			return volume.Path != "." && !rights.MayOpen(ctx, volumes.Place{Path: volume.Path, IsFolder: true})
		})
	}
	return all
}

func describe(m walker.Mount, outage model.Outage) Volume {
	if m.Rights == walker.ByServer && os.Geteuid() != 0 {
		m.Rights = walker.ByLogin // only root can ask as another user
	}
	return Volume{
		Path: cmp.Or(m.Path, "."), Type: m.Type, StableInodes: m.StableInodes, BirthTimes: m.BirthTimes,
		GrainSeconds: m.Grain.Seconds(), Case: cmp.Or(string(m.Case), "unknown"), Events: m.Events,
		Rights: string(m.Rights), Outage: outage.Reason, OutageBegan: outage.Since, OutageEnded: outage.Until,
	}
}
