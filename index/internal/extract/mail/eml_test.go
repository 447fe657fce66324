package mail_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/mail"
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
		if len(s.content) < 8<<10 {
			f.Add([]byte(s.content))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) { extracttest.NeverPanics(t, parser, content) })
}

const envelope = "From: desk@example.org\nSubject: Tides\n"

func mixed(boundary string, parts ...string) string {
	line := "\n--" + boundary
	return "Content-Type: multipart/mixed;\n boundary=" + boundary + "\n\npreamble" + line + "\n" + strings.Join(parts, line+"\n") + line + "--\n"
}

func encoded(kind, content string) string {
	return "Content-Type: " + kind + "\nContent-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString([]byte(content))
}

func nested(levels int, wrap func(level int, inner string) string) string {
	inner := "\ncore"
	for i := range levels {
		inner = wrap(i, inner)
	}
	return envelope + inner
}

const (
	pkcs7  = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"
	quoted = "Content-Transfer-Encoding: quoted-printable\n\n"
)

var emlSamples = []sample{
	{"fields", "Received: by relay\nFrom: =?iso-8859-1?q?B=FCro_Nord?= <a@example.org>\nTo: b@x,\n c@x\nCc: Grüße\nBcc: blind\n" +
		"Subject: =?utf-8?b?0LzQ?=\n =?UTF-8?B?uNGA?= now\n\nbody", "Büro Nord|b x c x|Grüße|blind|мир now|body", "relay|Subject", ""},
	{"raw field in the body's charset", "Subject: \xcd\xc9\xd2\nContent-Type: text/plain; charset=koi8-r\n\n\xc4\xc1", "мир да", "", ""},
	{"badly folded", "From: a@x\nSubject: one\ntwo\n" + encoded("text/plain", "body"), "one two body", "base64", ""},
	{"endless stray lines", envelope + strings.Repeat(strings.Repeat("x\n", 400)+"To: y\n", 200), "Tides|x x", "", ""},
	{"no empty line", envelope + "the body", "the body", "", ""},
	{"not mail", "Note: some words\nmore", "Note some words more", "", ""},
	{"quoted-printable", envelope + "Content-Type: text/plain; charset=latin1\n" + quoted + "D=FCssel= \r\ndorf a=b", "Düsseldorf a b", "", ""},
	{"long lines", envelope + quoted + strings.Repeat("=C3=A9 ", 3000) + "end", "é é end", "C3|A9", ""},
	{"list footer after base64", envelope + encoded("text/plain", "body") + "\n-- \nlist footer", "body list footer", "", ""},
	{"UTF-7", envelope + "Content-Type: text/plain; charset=utf-7\n\nGr+APwA3w-e", "Grüße", "", ""},
	{"no charset", envelope + "\ncaf\xe9 noir", "noir", "", document.Undecodable},
	{"flowed", envelope + "Content-Type: text/plain; format=flowed; delsp=yes\n\n> unbro \n> ken  \n> word\nend", "unbroken word end", "", ""},
	{"HTML is decoded once", envelope + mixed("b", "Content-Type: text/html; charset=latin1\n\n<meta charset=koi8-r>caf\xe9",
		"Content-Type: text/html\n\n<meta charset=koi8-r>\xcd\xc9\xd2"), "café мир", "meta|preamble", ""},
	{"attachments", envelope + mixed("b", "\nbody", encoded(`text/plain; charset=windows-1251; name="=?utf-8?q?n=C3=B6te.txt?="`, "\xec\xe8\xf0"),
		"Content-Disposition: attachment; filename*0*=latin1''r%E9; filename*1=\"sum.rtf\"\n"+encoded("application/octet-stream", `{\rtf1 rich}`)),
		"body nöte txt мир résum rtf rich", "rtf1", ""},
	{"forwarded", envelope + mixed("b", "Content-Type: message/rfc822\n\nSubject: inner\n"+mixed("bb", encoded("text/plain", "deep")), "\nafter"), "inner deep after", "", ""},
	{"uuencoded", envelope + "\nbefore\nbegin 644 cat.txt\n#0V%T\n`\nend\nafter", "before cat txt Cat|after", "0V", ""},
	{"saved page", envelope + mixed("b", "Content-Type: text/html\n\n<p>page", "Content-Type: text/css\nContent-Location: a.css\n\np{margin:0}"), "page", "margin", ""},
	{"PGP/MIME", envelope + "Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nVersion: 1\n--b--", "Tides", "Version", document.Encrypted},
	{"inline PGP", envelope + "\n-----BEGIN PGP MESSAGE-----\n\nhQEMA\n-----END PGP MESSAGE-----\nafter", "Tides after", "hQEMA", document.Encrypted},
	{"S/MIME", envelope + encoded("application/pkcs7-mime", "\x30\x80"+pkcs7+"\x03"), "Tides", "", document.Encrypted},
	{"opaque signature", envelope + encoded("application/x-pkcs7-mime", "\x30\x80"+pkcs7+"\x02\xa0\x80"+pkcs7+"\x01\xa0\x80\x24\x80\x04\x04\nsig\x04\x81\x03ned\x00\x00issuer"),
		"signed", "issuer", ""},
	{"cut short", strings.TrimSuffix(envelope+mixed("b", "\nfirst", "\nsecond"), "\n--b--\n"), "first second", "", document.Damaged},
	{"no boundary", envelope + "Content-Type: multipart/mixed; boundary=b\n\nall there is", "all there is", "", document.Damaged},
	{"deep multiparts", nested(100, func(i int, inner string) string { return mixed(fmt.Sprint("b", i), inner) }), "Tides", "core", mail.TooManyLevels},
	{"deep messages", nested(20, func(_ int, inner string) string { return "Content-Type: message/rfc822\n\n" + inner }), "Tides", "core", document.TooDeep},
}

func TestEML(t *testing.T) { check(t, "a.eml", emlSamples) }

func TestMaildirFilesNeedNoExtension(t *testing.T) {
	extracttest.Read(t, "1700000000.M1.host:2,S", []byte(envelope+encoded("text/plain", "body"))).Has("Tides body").Reports("")
}

const fromLine = "From desk@example.org Mon Jun  1 10:00:00 2009\n"

var mailbox = fromLine + envelope + quoted + "where=\n>From here\n\nFrom now on\n\n" + fromLine + "Subject: second\n" + encoded("text/plain", "last") + "\n"

var mboxSamples = []sample{
	{"LF", mailbox, "whereFrom here From now on second last", "Jun", ""},
	{"CRLF", strings.ReplaceAll(mailbox, "\n", "\r\n"), "whereFrom here From now on second last", "Jun", ""},
	{"CR", strings.ReplaceAll(mailbox, "\n", "\r"), "whereFrom here From now on second last", "Jun", ""},
	{"bad message", fromLine + envelope + "Content-Type: multipart/mixed; boundary=b\n\n--b\n\ncut\n" + mailbox, "cut|second last", "", document.Damaged.Inside()},
	{"long line", fromLine + envelope + "\n" + strings.Repeat("é ", 5000) + "\n" + mailbox, "é é|second last", "", ""},
}

func TestMbox(t *testing.T) { check(t, "a.mbox", mboxSamples) }

func FuzzEML(f *testing.F)  { fuzz(f, mail.EML, emlSamples) }
func FuzzMbox(f *testing.F) { fuzz(f, mail.Mbox, mboxSamples) }
