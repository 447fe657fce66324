package textfile

import (
	"bytes"
	"html"
	"regexp"
	"strings"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// Subtitles reads SubRip, WebVTT, SubViewer, MicroDVD and SubStation Alpha. A line without words for
// the viewer stays empty, so that a phrase runs on from one cue to the next.
func Subtitles(d *document.Document) Filter {
	s := &subtitles{d: d, afterBlank: true}
	s.use = s.take
	return s
}

type subtitles struct {
	splitter
	d *document.Document
	// held is the text of a line that is a cue's number or name, if a timing follows.
	held    string
	heldEnd ending
	isHeld  bool

	isWebVTT, afterBlank bool
	// inCues is set by the first timing, and inStyle within a block of WebVTT's settings.
	inCues, inStyle bool
	speaker         string
	script          script
}

const timestamp = `-?\d+(?::\d+){1,2}(?:[.,:]\d+)?`

var (
	timing    = regexp.MustCompile(`^` + timestamp + `(?:\s*-+>\s*` + timestamp + `|,` + timestamp + `$)`)
	frames    = regexp.MustCompile(`^\{\d+\}\{\d*\}`)
	frameCode = regexp.MustCompile(`\{[A-Za-z]:[^{}]*\}`)
	// styleCode is a tag, a time within a cue, an entity, or a code that players take from other formats.
	styleCode = regexp.MustCompile(`(?i)</?(?:[biusvc]|em|strong|font|span|lang|ruby|rt|br)(?:[ .\t/][^<>]*)?>|<` + timestamp + `>|` +
		`&#?\w+;|\{\\[^{}]*\}|\[br\]|(?-i:\\[Nh])`)
	voice = regexp.MustCompile(`^<v(?:\.\S*)?\s+(.*)>`)
)

func (s *subtitles) End() {
	s.emit(endOfFile)
	s.release()
}

func (s *subtitles) take(content []byte, end ending) {
	line := string(bytes.TrimSpace(content))
	isTiming := timing.MatchString(line)
	if isTiming {
		s.held = ""
	}
	s.release()
	startsBlock := s.afterBlank
	s.afterBlank = line == ""
	s.inStyle = s.inStyle && !startsBlock || s.isWebVTT && startsBlock && (line == "STYLE" || line == "REGION")
	if !s.inCues {
		s.script.enter(line)
	}
	text := string(content)
	switch {
	case isTiming:
		s.inCues, text = true, ""
	case s.inStyle:
		text = ""
	case s.script.section != "":
		speaker, words := s.script.read(text)
		text = s.introduce(speaker) + words
	case frames.MatchString(line):
		text = frameCode.ReplaceAllString(frames.ReplaceAllString(line, ""), "")
		text = s.unstyled(strings.ReplaceAll(text, "|", " "))
	case s.inCues:
		text = s.unstyled(text)
	case strings.HasPrefix(line, "WEBVTT"):
		s.isWebVTT = true
	}
	isNumber := strings.Trim(line, "\ufeff0123456789") == ""
	if line != "" && (isNumber || s.isWebVTT && startsBlock) {
		s.held, s.heldEnd, s.isHeld = text, end, true
		return
	}
	s.write(text, end)
}

func (s *subtitles) release() {
	if s.isHeld {
		s.isHeld = false
		s.write(s.held, s.heldEnd)
	}
}

func (s *subtitles) write(text string, end ending) {
	charset.Write(s.d, []byte(text))
	switch end {
	case newline:
		s.d.AddRune('\n')
	case carriageReturn:
		s.d.AddRune('\r')
	case endOfFile, cut:
	}
}

// introduce names a speaker only when another has spoken, so as not to break a sentence.
func (s *subtitles) introduce(speaker string) string {
	if speaker == "" || speaker == s.speaker {
		return ""
	}
	s.speaker = speaker
	return " " + speaker + ": "
}

var unbreak = strings.NewReplacer("\n", " ", "\r", " ")

func (s *subtitles) unstyled(text string) string {
	if !strings.ContainsAny(text, `<&{[\`) {
		return text
	}
	return styleCode.ReplaceAllStringFunc(text, func(code string) string {
		name := voice.FindStringSubmatch(code)
		tag := strings.ToLower(strings.Trim(code, "<>/ "))
		switch {
		case name != nil:
			return s.introduce(unbreak.Replace(html.UnescapeString(name[1])))
		case code[0] == '&':
			return unbreak.Replace(html.UnescapeString(code))
		case code[0] == '[' || code[0] == '\\' || tag == "br" || tag == "rt":
			return " "
		}
		return ""
	})
}
