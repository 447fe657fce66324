package pdf

import (
	"regexp"
	"strconv"
	"time"

	"github.com/klippa-app/go-pdfium/requests"
)

func (r *reader) properties() {
	r.Unplaced()
	r.Title(r.property("Title"))
	r.Author(r.property("Author"))
	r.Subject(r.property("Subject"))
	r.Line(r.property("Keywords"))
	r.Written(parseDate(r.property("CreationDate")))
}

func (r *reader) property(tag string) string {
	return get(r.pdfium.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: r.doc, Tag: tag})).Value
}

// datePattern is D:YYYYMMDDHHmmSS+HH'mm', which may end after any field.
var datePattern = regexp.MustCompile(`^\s*(?:D:)?((?:\d\d){2,7})(?:$|[Z\s]|([+-])(\d\d?)(?:[':]?(\d\d))?(?:'|$))`)

// parseDate takes a date without a zone as UTC. It returns the zero time for what is no date.
func parseDate(text string) time.Time {
	match := datePattern.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	const layout = "20060102150405"
	date, err := time.Parse(layout[:len(match[1])], match[1])
	if err != nil {
		return time.Time{}
	}
	hours, _ := strconv.Atoi(match[2] + match[3]) // 0 if it is missing
	minutes, _ := strconv.Atoi(match[2] + match[4])
	return date.Add(-time.Duration(hours)*time.Hour - time.Duration(minutes)*time.Minute)
}
