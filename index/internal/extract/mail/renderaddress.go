package mail

import (
	"io"
	"mime"
	"net/mail"
	"regexp"
	"strings"
)

// correspondent is a sender or a recipient. Either its name or its address may be empty.
type correspondent struct{ name, address string }

var plainAddress = regexp.MustCompile("^[\\w!#$%&'*+/=^`{|}~-]+(\\.[\\w!#$%&'*+/=^`{|}~-]+)*@[\\w-]+(\\.[\\w-]+)*$")

func isPlainAddress(text string) bool {
	const longest = 254
	return len(text) <= longest && strings.Contains(text, "@") && plainAddress.MatchString(text)
}

// isExchangeAddress tells those such as /O=FIRM/CN=RECIPIENTS, which are never shown.
func isExchangeAddress(text string) bool { return len(text) >= 3 && strings.EqualFold(text[:3], "/o=") }

// newCorrespondent takes the first address that a header can hold. Any other, such as the
// number of a fax, becomes part of the name.
func newCorrespondent(name string, addresses ...string) correspondent {
	var c correspondent
	if !isExchangeAddress(name) {
		c.name = name
	}
	for _, address := range addresses {
		switch {
		case address == "" || isExchangeAddress(address) || strings.EqualFold(address, c.address):
		case c.address == "" && isPlainAddress(address):
			c.address = address
		case address != name:
			c.name = strings.TrimSpace(c.name + " (" + address + ")")
		}
	}
	bare := strings.Trim(c.name, "'")
	if c.address == "" && isPlainAddress(bare) {
		c.address = bare
	}
	if bare == c.address {
		c.name = ""
	}
	return c
}

var quoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// String gives a name without an address as an empty group, the only form that RFC 5322 has for it.
func (c correspondent) String() string {
	if c.name == "" {
		return c.address
	}
	phrase := `"` + quoting.Replace(c.name) + `"`
	if !standsForItself(phrase) {
		phrase = encodedWords(c.name)
	}
	if c.address == "" {
		return phrase + " :;"
	}
	return phrase + " <" + c.address + ">"
}

func (s scope) correspondent(it *item, nameTag, smtpTag, addressTag uint16) correspondent {
	return newCorrespondent(s.line(it, nameTag), s.line(it, smtpTag), s.line(it, addressTag))
}

// recipientFields are in the order of the types of recipients, which count from 1.
var recipientFields = [...]struct {
	name     string
	shownTag uint16
}{{"To", tagShownTo}, {"Cc", tagShownCc}, {"Bcc", tagShownBcc}}

func (s scope) writeAddresses(w *fieldWriter, it *item, original transportHeader) {
	from := s.correspondent(it, tagFromName, tagFromSMTP, tagFromAddress)
	sender := s.correspondent(it, tagSenderName, tagSenderSMTP, tagSenderAddress)
	if from == (correspondent{}) || from.address == "" && from.name == sender.name {
		from = sender
	}
	isSame := sender == from || sender.address == "" && sender.name == from.name
	if from.address == "" {
		for _, stated := range original.addresses("from") {
			from.address = stated.Address
		}
	}
	w.field("From", from.String())
	if !isSame {
		w.field("Sender", sender.String())
	}
	for i, list := range s.recipients(it) {
		w.field(recipientFields[i].name, addressList(list, original, recipientFields[i].name))
	}
}

// recipients adds to those of a message's table the names that only its lines for display have.
func (s scope) recipients(it *item) (lists [len(recipientFields)][]correspondent) {
	known := map[string]bool{"": true}
	for _, r := range it.recipients {
		const typeBits = 3
		list := max(r.numbers[tagRecipientType]&typeBits, 1) - 1
		name := s.line(r, tagDisplayName)
		c := newCorrespondent(name, s.line(r, tagSMTP), s.line(r, tagAddress))
		lists[list] = append(lists[list], c)
		for piece := range strings.SplitSeq(name+";"+c.address, ";") {
			known[strings.Trim(piece, " '")] = true
		}
	}
	for i, f := range recipientFields {
		for name := range strings.SplitSeq(s.line(it, f.shownTag), ";") {
			if !known[strings.Trim(name, " '")] {
				lists[i] = append(lists[i], newCorrespondent(strings.TrimSpace(name)))
			}
		}
	}
	return lists
}

// addressList finds in the original field the addresses of those who have only one of Exchange.
func addressList(list []correspondent, original transportHeader, name string) string {
	var stated map[string]string
	var texts []string
	for _, c := range list {
		if c.address == "" && stated == nil {
			stated = map[string]string{}
			for _, a := range original.addresses(name) {
				stated[a.Name] = a.Address
			}
		}
		if c.address == "" && c.name != "" {
			c.address = stated[c.name]
		}
		if c != (correspondent{}) {
			texts = append(texts, c.String())
		}
	}
	return strings.Join(texts, ", ")
}

var addressParser = mail.AddressParser{WordDecoder: &mime.WordDecoder{
	CharsetReader: func(label string, r io.Reader) (io.Reader, error) { return textIn(label, r, nil), nil },
}}

// addresses returns the plain ones of a field, and none if it is malformed.
func (h transportHeader) addresses(name string) (plain []*mail.Address) {
	list, _ := addressParser.ParseList(h.get(name))
	for _, a := range list {
		if isPlainAddress(a.Address) {
			plain = append(plain, a)
		}
	}
	return plain
}
