package display

import (
	"fmt"
	"strconv"
	"strings"

	"dowsefs/cmd/dowsefs/internal/control"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Metrics returns a status in Prometheus's text format. An index that does not answer has
// only its state, rather than counts of 0.
func Metrics(s control.Health) string {
	var out strings.Builder
	source := `source="` + labelEscaper.Replace(Escape(s.Source)) + `"`
	head := func(name, help string) {
		kind := "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		fmt.Fprintf(&out, "# HELP dowsefs_%s %s\n# TYPE dowsefs_%[1]s %[3]s\n", name, help, kind)
	}
	metric := func(name string, value float64, help string) {
		head(name, help)
		fmt.Fprintf(&out, "dowsefs_%s{%s} %s\n", name, source, strconv.FormatFloat(value, 'f', -1, 64))
	}
	head("state", "1 for the state that the index is in.")
	for _, state := range []string{"indexing", "idle", "paused", "offline", "failed"} {
		fmt.Fprintf(&out, "dowsefs_state{%s,state=%q} %g\n", source, state, oneIf(state == s.State))
	}
	metric("mounted", oneIf(s.MountPID != 0), "1 while the source is mounted.")
	if s.State == "failed" || s.Phase == "opening" {
		return out.String()
	}
	metric("engine_up", oneIf(s.EngineError == ""), "0 while the cluster is down.")
	metric("files", float64(s.Files), "Files and links in the index.")
	metric("folders", float64(s.Folders), "Folders in the index.")
	metric("pending_files", float64(s.Pending), "Files that wait to be read or stored.")
	metric("skipped_entries", float64(s.Skipped), "Entries that the rules leave out.")
	metric("problems", float64(s.Problems), "Lines of @problems.txt.")
	metric("unlisted_folders", float64(s.Unlisted), "Folders that could not be listed.")
	metric("offline_shares", float64(len(s.Offline)), "Shares that are absent.")
	metric("polled_folders", float64(s.Polled), "Folders that are polled for want of events.")
	metric("eta_seconds", s.ETASeconds, "Time left of the current stretch of work.")
	metric("ocr_pages_left", float64(s.OCR.PagesLeft), "Scanned pages that wait for OCR.")
	metric("files_read_total", float64(s.FilesRead), "Files whose content this indexer process has read.")
	metric("searches_total", float64(s.Searches), "Searches that this indexer process has run.")
	return out.String()
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
