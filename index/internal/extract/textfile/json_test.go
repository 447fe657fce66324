package textfile_test

import (
	"testing"

	"dowsefs/index/internal/extract/textfile"
)

func TestJSONEscapes(t *testing.T) {
	for content, want := range map[string]string{
		`{"k\u00e9y": [1, "a\nb\tc\u000ad"]}`: `{"kéy": [1, "a b c d"]}`,
		`"\ud83d\uDE00 \ud840\udc0b"`:         `"😀 𠀋"`,
		`"\ud83d \ude00\ud83d\ud83d\ude00"`:   "\"\ufffd \ufffd\ufffd😀\"",
		`"C:\\new \"so\" a\/b" \n`:            `"C:\new "so" a/b" \n`,
		`"C:\Users\user \u12"`:                `"C:\Users\user \u12"`,
		`"\u001b[0;31mValueError\u001b[0m"`:   `"ValueError"`,
		"// see \"C:\\new\n'it\\'s\\nso'":     "// see \"C:\\new\n'it's so'",
		`/* " */ "a\nb" /**/ "http://c\nd"`:   `/* " */ "a b" /**/ "http://c d"`,
		"{\"lost: 1,\n\"a\\nb\"":              "{\"lost: 1,\n\"a b\"",
		`"cut \u00`:                           `"cut \u00`,
	} {
		if got := read(t, "a.json", content).Reports("").Text; got != want {
			t.Errorf("%s gives %s, want %s", content, got, want)
		}
	}
}

func TestEscapedNewlineIsNoLine(t *testing.T) {
	r := read(t, "log.jsonl", `{"a": "one\ntwo"}`+"\n"+`{"a": "three\r\nfour"}`+"\n")
	onLines(t, r.Has("one two"), map[string]int{"two": 1, "four": 2})
}

const notebook = `{"data": {
 "image/png": "iVBOR/w0KGgo\n", "text/plain": ["a\nfigure"],
 "image/jpeg": ["first/half\n",
  "second/half"],
 "image/svg+xml": "drawn"}, "image/gif": {"width": "wide"}}`

func TestNotebookHasNoPictures(t *testing.T) {
	r := read(t, "a.ipynb", notebook).Has("image png", "text plain a figure", "drawn", "width wide").Lacks("iVBOR", "half")
	onLines(t, r, map[string]int{"drawn": 5})
	read(t, "types.json", `{"image/png": "portable"}`).Has("portable")
}

func FuzzJSON(f *testing.F) {
	fuzz(f, textfile.Notebook, true, notebook, `/* c */ ["\ud83d\ude00\u001b[m", 'a\x'] // d`)
}
