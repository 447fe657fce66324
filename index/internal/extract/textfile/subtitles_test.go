package textfile_test

import (
	"strings"
	"testing"

	"dowsefs/index/internal/extract/textfile"
)

const subRip = `17
00:00:01,000 --> 00:00:03,000 X1:40 X2:600
{\an8}<font color="#ff0000">The ti</font>de turned in

18
00:00:03,000 --> 00:00:05,000
1953

19
00:00:05,000 --> 00:00:07,000
[Graphics]
<B>if</B> x < y > z
`

func TestSubRip(t *testing.T) {
	const said = "The tide turned in 1953 Graphics if x y z"
	r := read(t, "a.srt", subRip).Has(said).Lacks("17", "000", "font").Reports("")
	onLines(t, r, map[string]int{"tide": 3, "1953": 7, "if": 12})
	read(t, "a.srt", strings.ReplaceAll(subRip, "\n", "\r")).Has(said)
	read(t, "a.srt", strings.ReplaceAll(subRip, "\n", "\r\n")).Has(said)
}

const webVTT = `WEBVTT - Harbour talk

STYLE
::cue { color: lime }

NOTE checked twice

opening/1
00:01.000 --> 00:03.000 align:start
<v.loud Ann Gull>Fish &amp; chi<00:02.000><c.yellow>ps</c> at the</v>

opening/2
00:03.000 --> 00:05.000
<v Ann Gull>caf&eacute;&#10;<br>today</v>

00:05.000 --> 00:07.000
<v Bo>Gladly
`

func TestWebVTT(t *testing.T) {
	r := read(t, "a.vtt", webVTT).Has("Harbour talk", "checked twice", "Ann Gull Fish chips at the café today Bo Gladly").
		Lacks("lime", "opening", "align").Reports("")
	onLines(t, r, map[string]int{"Gladly": 17})
}

const subStation = `[Script Info]
Title: Night crossing

[V4+ Styles]
Style: Default,Arial,20

[Fonts]
fontname: a.ttf
[Q]!!%!!!!1

[Events]
Format: Marked, Start, End, Style, Name, Text
Dialogue: 0,0:00:01.00,0:00:03.00,Default,Mate,{\k20}Har{\k30}bour\Nlights,\hall{a remark} of
Comment: 0,0:00:01.00,0:00:03.00,Default,,unused
Dialogue: 0,0:00:03.00,0:00:05.00,Default,Mate,{\pos(1,2)\p1}m 0 0 l 9 9{\p0}them {open
`

func TestSubStation(t *testing.T) {
	r := read(t, "a.ass", subStation).Has("Night crossing", "Mate Harbour lights all of them open").Lacks("Arial", "Q", "Default").Reports("")
	onLines(t, r, map[string]int{"Harbour": 13, "them": 15})
}

func TestOtherSubtitles(t *testing.T) {
	read(t, "a.sbv", "0:00:01.000,0:00:03.000\nhold the\n\n0:00:03.000,0:00:05.000\nrope[br]tight\n").Has("hold the rope tight")
	read(t, "a.sub", "{10}{50}{y:i}hold|the\n{60}{}rope\n").Has("hold the rope").Lacks("10")
	const shell = "#!/bin/sh\ncase ${1} in\n1\n  <b> a\\Nb\n"
	if got := read(t, "config.sub", shell).Text; got != shell {
		t.Errorf("a script gives %q", got)
	}
}

func FuzzSubtitles(f *testing.F) {
	fuzz(f, textfile.Subtitles, true, subRip, webVTT, subStation, "{1}{2}a|b")
}
