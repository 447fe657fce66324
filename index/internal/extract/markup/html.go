// Package markup reads the formats that are text with markup in it: HTML, XML and
// RTF. Each is read as a stream, and as leniently as the programs that show it.
package markup

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// maxToken is the size of a tag, or of the text between two tags of HTML. Its buffer
// grows by doubling.
const maxToken = document.MaxMember / 2

var (
	// inlineTags may stand in the middle of a word.
	inlineTags = document.Set(`a abbr acronym b bdi bdo big blink cite code data dfn em font i ins kbd link mark meta nobr rb rp rt
		ruby s samp script small span strike strong style sub sup template time tspan tt u var wbr`)
	unseenValues = document.Set("hidden password checkbox radio file image color range")
)

// HTML writes what a browser shows of a page in HTML or XHTML, and its title, author,
// description and keywords.
func HTML(d *document.Document) error {
	p := page{d: d, htmlFields: htmlFields{isDocument: true}}
	return p.read(decoded(d, declaredInHTML))
}

// HTMLBody is HTML for the body of a message or the chapter of a book, which have fields of their own.
func HTMLBody(d *document.Document) error { return readHTML(d, decoded(d, declaredInHTML)) }

// page is the state of reading HTML.
type page struct {
	d *document.Document
	z *html.Tokenizer
	// unseen counts the open templates, and inCode tells a script or a style sheet.
	unseen         int
	inCode, tagged bool
	// ruby holds the readings that stand above a word until that word has ended.
	ruby   []byte
	inRuby bool
	// link is where the last link led, and afterLink that no text has followed it.
	link      string
	afterLink bool
	htmlFields
}

func readHTML(d *document.Document, text io.Reader) error {
	p := page{d: d}
	return p.read(text)
}

func (p *page) read(text io.Reader) error {
	p.z = html.NewTokenizer(text)
	p.z.AllowCDATA(true)
	p.z.SetMaxBuf(maxToken)
	for {
		switch kind := p.z.Next(); kind {
		case html.ErrorToken:
			return p.finish()
		case html.TextToken:
			p.text(p.z.Text())
		case html.CommentToken:
			if !bytes.HasSuffix(p.z.Raw(), []byte(">")) || bytes.HasPrefix(p.z.Raw(), []byte("<!--")) && !commentEnds(p.z.Raw()) {
				p.d.Report(document.Damaged)
			}
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			p.tag(kind)
		}
	}
}

func commentEnds(raw []byte) bool {
	return bytes.HasSuffix(raw, []byte("-->")) || bytes.HasSuffix(raw, []byte("--!>"))
}

func (p *page) finish() error {
	unfinished := p.z.Raw()
	if !p.tagged { // plain text with a "<" in it
		p.text(unfinished)
		unfinished = nil
	}
	p.endWord()
	switch err := p.z.Err(); {
	case errors.Is(err, html.ErrBufferExceeded):
		return document.LargeMember
	case !errors.Is(err, io.EOF):
		return err
	case len(unfinished) > 0 || p.inCode || p.unseen > 0:
		return document.Damaged
	}
	return nil
}

func (p *page) text(text []byte) {
	switch p.afterLink = false; {
	case p.inCode || p.unseen > 0:
	case p.inTitle:
		p.title(text)
	case p.inRuby && len(p.ruby) < 1<<20:
		p.ruby = append(p.ruby, text...)
	default:
		charset.Write(p.d, text)
	}
}

func (p *page) endWord() {
	charset.Line(p.d, p.ruby)
	p.ruby, p.inRuby = p.ruby[:0], false
}

func (p *page) tag(kind html.TokenType) {
	tag, _ := p.z.TagName()
	name, opens := string(tag), kind == html.StartTagToken
	if strings.Contains(name, "@") || name == "http:" || name == "https:" { // an address in plain text
		p.text(p.z.Raw())
		return
	}
	p.tagged = true
	p.noteTag(name, opens, kind == html.EndTagToken)
	// XHTML closes <title/> and <script/> at once, and what stands in for frames and
	// scripts is markup too.
	if !opens || name == "noscript" || name == "noframes" || name == "noembed" || name == "iframe" {
		p.z.NextIsNotRawText()
	}
	switch name {
	case "script", "style":
		p.inCode = opens
	case "template":
		if opens {
			p.unseen++
		} else if kind == html.EndTagToken {
			p.unseen = max(p.unseen-1, 0)
		}
	case "rt", "rp", "rb", "ruby":
		if p.inRuby = opens && (name == "rt" || name == "rp"); p.inRuby {
			p.ruby = append(p.ruby, ' ')
		}
	}
	if p.unseen > 0 {
		return
	}
	// Word marks up places and dates with prefixed tags, such as <st1:City>.
	if !inlineTags[name] && !strings.Contains(name, ":") {
		p.endWord()
	}
	if kind != html.EndTagToken {
		p.attributes(name)
	} else if name == "a" {
		p.afterLink = true
	}
}

// attributes writes those of a tag that a reader sees.
func (p *page) attributes(name string) {
	var shown []string
	switch name {
	case "a": // Style sheets set the links of a menu apart.
		link := attributesOf(p.z)["href"]
		if p.afterLink && link != p.link && link != "" && p.link != "" {
			p.endWord()
		}
		p.link = link
	case "iframe":
		if inner := attributesOf(p.z)["srcdoc"]; inner != "" {
			p.d.Embed("frame.html", strings.NewReader("\ufeff"+inner))
		}
	case "tspan":
		if a := attributesOf(p.z); a["x"] != "" && a["y"]+a["dy"] != "" {
			p.endWord()
		}
	case "meta":
		a := attributesOf(p.z)
		p.meta(cmp.Or(a["name"], a["property"]), a["content"])
	case "img", "area", "option", "optgroup", "textarea", "input":
		a := attributesOf(p.z)
		shown = []string{a["alt"], a["label"], a["placeholder"]}
		if name == "input" && !unseenValues[strings.ToLower(a["type"])] {
			shown = append(shown, a["value"])
		}
	}
	for _, text := range shown {
		charset.Line(p.d, []byte(text))
	}
}

func attributesOf(z *html.Tokenizer) map[string]string {
	attributes := map[string]string{}
	for more := true; more; {
		var key, value []byte
		key, value, more = z.TagAttr()
		attributes[string(key)] = string(value)
	}
	return attributes
}
