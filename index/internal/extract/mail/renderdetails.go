package mail

import (
	"strings"

	"dowsefs/index/internal/extract/markup/charset"
)

// detail is a property that Outlook shows on the form of a contact, an appointment or a task.
type detail struct {
	tag   uint16
	label string
}

var details = []detail{
	{tagDisplayName, "Name"}, {0x3a06, "First name"}, {0x3a44, "Middle name"}, {0x3a11, "Last name"}, {0x3a4f, "Nickname"},
	{0x3a16, "Company"}, {0x3a17, "Job title"}, {0x3a18, "Department"}, {0x3a19, "Office"}, {0x3a46, "Profession"},
	{0x3a48, "Partner"}, {0x3a30, "Assistant"}, {0x3a4e, "Manager"},
	{0x8083, "Email"}, {0x8093, "Email"}, {0x80a3, "Email"}, {0x8062, "Chat"}, {0x3a50, "Web page"}, {0x3a51, "Web page"},
	{0x3a1a, "Phone"}, {0x3a08, "Work phone"}, {0x3a1b, "Work phone"}, {0x3a57, "Company phone"},
	{0x3a09, "Home phone"}, {0x3a2f, "Home phone"}, {0x3a1c, "Mobile"}, {0x3a1f, "Other phone"}, {0x3a21, "Pager"},
	{0x3a23, "Fax"}, {0x3a24, "Work fax"}, {0x3a25, "Home fax"},
	{0x3a15, "Address"}, {0x3a29, "Street"}, {0x3a27, "City"}, {0x3a28, "State"}, {0x3a2a, "Postal code"}, {0x3a26, "Country"},
	{0x801a, "Home address"}, {0x3a5d, "Home street"}, {0x3a59, "Home city"}, {0x3a5c, "Home state"},
	{0x3a5b, "Home postal code"}, {0x3a5a, "Home country"},
	{0x801b, "Work address"}, {0x801c, "Other address"},
	{0x8208, "Location"}, {0x820d, "Start"}, {0x820e, "End"},
	{0x811f, "Owner"}, {tagDue, "Due"},
	{0x1001, "Report"},
}

// tagDue is a day, whose time means nothing.
const tagDue = 0x8105

// details returns a line for each of them that an item has.
func (s scope) details(it *item) string {
	var lines strings.Builder
	for _, d := range details {
		for _, text := range s.texts(it, d.tag) {
			isSubject := d.tag == tagDisplayName && oneLine(text) == s.subject(it)
			if !isSubject && !isExchangeAddress(text) {
				lines.WriteString(labelled(d.label, strings.TrimSpace(text)))
			}
		}
		switch t, found := it.times[d.tag]; {
		case found && d.tag == tagDue:
			lines.WriteString(labelled(d.label, t.Format("2006-01-02")))
		case found:
			lines.WriteString(labelled(d.label, t.Format("2006-01-02 15:04 UTC")))
		}
	}
	for _, v := range it.values[tagListMembers] {
		lines.WriteString(labelled("Member", s.listMember(s.bytesOf(v))))
	}
	return lines.String()
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + text + "\n"
}

// listMember reads a one-off entry id of [MS-OXCDATA], which ends in a name, a type of address
// and an address.
func (s scope) listMember(entryID []byte) string {
	const flagsAt, stringsAt, isUnicode = 23, 24, 0x80
	if len(entryID) < stringsAt {
		return ""
	}
	page := s.page
	if entryID[flagsAt]&isUnicode != 0 {
		page = utf16
	}
	texts := strings.Split(string(charset.Decode(entryID[stringsAt:], page)), "\x00")
	if len(texts) < 3 {
		return ""
	}
	c := newCorrespondent(oneLine(texts[0]), oneLine(texts[2]))
	return strings.TrimSpace(c.name + " " + c.address)
}
