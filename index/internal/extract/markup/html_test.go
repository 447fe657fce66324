package markup_test

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/markup"
)

// sample is a file with the phrases that it has and lacks, which "|" parts.
type sample struct {
	name, content, has, lacks string
	problem                   document.Problem
}

func check(t *testing.T, file string, samples []sample) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			r := extracttest.Read(t, file, []byte(s.content)).Reports(s.problem)
			if s.has != "" {
				r.Has(strings.Split(s.has, "|")...)
			}
			if s.lacks != "" {
				r.Lacks(strings.Split(s.lacks, "|")...)
			}
		})
	}
}

func fuzz(f *testing.F, parser document.Parser, samples []sample) {
	for _, s := range samples {
		if len(s.content) < 4<<10 && s.problem != document.TooPacked {
			f.Add([]byte(s.content))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) { extracttest.NeverPanics(t, parser, content) })
}

var htmlSamples = []sample{
	{"head", `<title>Tide &amp; time</title><meta name=Author content="Harbour office"><meta name=keywords content="ebb,flood">
		<meta name=viewport content="width=device">`, "Tide time|Harbour office|ebb flood", "device|amp", ""},
	{"code", `<style>p{color:red}</style>a<script>if(a<b)"<p>run"</script><!-- remark --><template><p>mould<template></template>cast</template> b`,
		"a b", "color|run|remark|mould|cast", ""},
	{"inline and block", `<p>un<b>bro</b><st1:x>ken</st1:x><p>next<br>line<table><td>left<td>right</table>hy&shy;ph<wbr>e&zwj;n`,
		"unbroken next line left right hyphen", "", ""},
	{"menu", `<a href=1>Home</a><a href=2>Ab</a><a href=2>out</a>`, "Home About", "", ""},
	{"ruby", `<p><ruby>漢<rt>kan</rt>字<rt>ji</rt></ruby></p>`, "漢字 kan ji", "", ""},
	{"controls", `<img alt="a gull" src=bird.png><input value=typed><input type=hidden value=token><input type=password value=secret>
		<select><option value=key>first<option>second</select><textarea>long text</textarea>`, "a gull|typed|first second|long text", "bird|token|secret|key", ""},
	{"stand-ins", `<noscript><p class=warn>enable</p></noscript><iframe srcdoc="<p>framed</p>"></iframe>`, "enable framed", "warn|p", ""},
	{"XHTML", "<?xml version='1.0' encoding='iso-8859-2'?><html><title/><script src='a'/><p>\xb3\xf3d\xbc <![CDATA[x > y]]></p></html>", "łódź x y", "p|CDATA", ""},
	{"late charset", "<!--" + strings.Repeat(" ", 5000) + "<meta charset=big5>--><meta http-equiv=content-type content='text/html; charset=koi8-r'>\xcd\xc9\xd2", "мир", "", ""},
	{"mark beats label", "\ufeff<meta charset=windows-1252>café", "café", "", ""},
	{"UTF-16", "\xff\xfe<\x00p\x00>\x00\xe9\x00t\x00\xe9\x00", "été", "p", ""},
	{"wrong UTF-16 label", "<meta charset=utf-16>café", "café", "", ""},
	{"no label", "<p>" + strings.Repeat("x ", 2000) + "Grüße", "Grüße", "", ""},
	{"not UTF-8", "<p>caf\xe9 noir", "noir", "", document.Undecodable},
	{"not its label", "<meta charset=shift_jis><p>\x81 rest", "rest", "", document.Undecodable},
	{"bad byte out of sight", "<!-- \xe9 --><p>fine", "fine", "", ""},
	{"plain text", "ask <desk@example.org> if a<b holds", "desk example org|b holds", "", ""},
	{"cut in a tag", `<p>kept <a href="lo`, "kept", "href", document.Damaged},
	{"cut in a comment", `<p>kept <!-- <p>lost</p>`, "kept", "", document.Damaged},
	{"cut in a script", `<p>kept <script>x`, "kept", "x", document.Damaged},
}

func TestHTML(t *testing.T) { check(t, "page.html", htmlSamples) }

func TestTheUsersEncodingYieldsToADeclaredOne(t *testing.T) {
	for content, want := range map[string]string{"<p>\xec\xe8\xf0": "мир", "<meta charset=latin1>\xe9t\xe9": "été"} {
		var text strings.Builder
		file := io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
		if o := document.Parse(&text, file, charmap.Windows1251, markup.HTML, nil); o.Problem != "" || strings.TrimSpace(text.String()) != want {
			t.Errorf("%q gives %q, %v", content, text.String(), o.Cause)
		}
	}
}

func FuzzHTML(f *testing.F) { fuzz(f, markup.HTML, htmlSamples) }
