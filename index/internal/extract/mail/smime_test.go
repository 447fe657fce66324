package mail_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/mail"
	"dowsefs/query"
)

// signer runs openssl cms with a certificate of its own.
func signer(t *testing.T) func(content, options string) string {
	t.Helper()
	if _, err := exec.LookPath("openssl"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	dir := t.TempDir()
	run := func(input, arguments string) string {
		command := exec.CommandContext(t.Context(), "openssl", strings.Fields(arguments)...)
		command.Dir, command.Stdin = dir, strings.NewReader(input)
		output, err := command.Output()
		if err != nil {
			t.Fatalf("openssl %s: %v", arguments, err)
		}
		return string(output)
	}
	run("", "req -x509 -newkey rsa:2048 -nodes -subj /CN=notary -keyout key -out cert")
	return func(content, options string) string { return run(content, "cms -binary "+options) }
}

const signing = "-sign -signer cert -inkey key -nodetach -outform "

func TestASignedFileIsReadByItsOwnType(t *testing.T) {
	cms := signer(t)
	invoice := `<?xml version="1.0"?><bill><item>boiler</item>` + strings.Repeat("<n>unbroken</n>", 2000) + "<item>valve</item></bill>"
	der := cms(invoice, signing+"DER")
	for name, content := range map[string]string{
		"DER": der, "BER": cms(invoice, signing+"DER -stream"), "PEM": cms(invoice, signing+"PEM"),
		"base64": base64.StdEncoding.EncodeToString([]byte(der)), "PKCS7": string(pem.EncodeToMemory(&pem.Block{Type: "PKCS7", Bytes: []byte(der)})),
		"twice": cms(cms(invoice, signing+"PEM"), signing+"DER -stream"), "digested": cms(invoice, "-digest_create -outform DER"),
		"S/MIME": cms("Content-Type: text/xml\n\n"+invoice, signing+"SMIME"),
	} {
		for _, file := range []string{"bill.xml.p7m", "renamed"} {
			r := extracttest.Read(t, file, []byte(content)).Reports("").Has("boiler", "valve").Lacks("item", "notary")
			if n := strings.Count(r.Text, "unbroken"); n != 2000 {
				t.Errorf("%s as %s has %d whole words", name, file, n)
			}
		}
	}
	extracttest.Read(t, "a.p7m", []byte(der[:len(der)/2])).Reports(document.Damaged.Inside()).Has("boiler")
}

func TestASignedAttachmentOpensAsItWasSent(t *testing.T) {
	signed := signer(t)("Subject: Terms\nMessage-ID: <1@example.org>\n\nthe lease", signing+"DER")
	extracttest.Read(t, "a.p7m", []byte(signed)).HasField(query.Subject, "Terms")
	message := "Subject: Deed\nContent-Type: application/pkcs7-mime; name=deed.eml.p7m\nContent-Transfer-Encoding: base64\n\n"
	r := extracttest.Read(t, "a.eml", base64.StdEncoding.AppendEncode([]byte(message), []byte(signed))).Reports("").Has("the lease")
	if got := r.Open("deed.eml.p7m"); string(got) != signed {
		t.Errorf("it opens as %.40q", got)
	}
}

func TestEnvelopesWithoutReadableContent(t *testing.T) {
	cms := signer(t)
	for _, form := range []string{"DER", "PEM"} {
		extracttest.Read(t, "a.p7m", []byte(cms("secret", "-encrypt -aes256 -outform "+form+" cert"))).Reports(document.Encrypted)
		extracttest.Read(t, "a.p7m", []byte(cms("secret", "-encrypt -aes-256-gcm -outform "+form+" cert"))).Reports(document.Encrypted)
		detached := cms("apart", "-sign -signer cert -inkey key -outform "+form)
		if r := extracttest.Read(t, "a.p7s", []byte(detached)).Reports(""); r.Text != "" {
			t.Errorf("a signature alone has the text %q", r.Text)
		}
	}
}

func TestWhatIsOnlyNamedLikeAnEnvelope(t *testing.T) {
	extracttest.Read(t, "a.p7m", []byte("MAY: a plain note")).Reports("").Has("MAY a plain note")
	extracttest.Read(t, "a.p7m", []byte("\x00\x01\x02\xff\x00\x03")).Reports(document.Damaged)
}

func compressedEnvelope(content string) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	const start = "\x30\x80\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x09\xa0\x80\x30\x80\x02\x01\x00\x30\x80" + pkcs7 + "\x01\xa0\x80\x04"
	return fmt.Appendf(nil, "%s%c%s\x00\x00\x00\x00", start, packed.Len(), &packed)
}

func TestACompressedEnvelopeIsUnpacked(t *testing.T) {
	extracttest.Read(t, "a.p7z", compressedEnvelope("squeezed words")).Reports("").Has("squeezed words")
}

func FuzzSigned(f *testing.F) {
	f.Add(compressedEnvelope("text"))
	f.Add([]byte("\x30\x80" + pkcs7 + "\x02\xa0\x80" + pkcs7 + "\x01\xa0\x80\x24\x80\x04\x01a\x04\x81\x01b\x00\x00"))
	f.Add(base64.StdEncoding.AppendEncode([]byte("-----BEGIN CMS-----\n"), compressedEnvelope("text")))
	f.Fuzz(func(t *testing.T, content []byte) {
		mail.IsEnvelope(content)
		extracttest.NeverPanics(t, mail.Signed, content)
	})
}
