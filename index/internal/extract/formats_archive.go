package extract

import (
	"dowsefs/index/internal/extract/archive"
	"dowsefs/index/internal/extract/mail"
)

const (
	// envelope is the type of a signed or encrypted file, and of a signature alone.
	envelope = "application/pkcs7-signature"
	emlx     = "message/x-emlx"
	bzip2    = "application/x-bzip2"
	xz       = "application/x-xz"
)

// archiveFormats are those that wrap other files.
var archiveFormats = []format{
	{"archive", zip, "zip", archive.Zip, 2},
	{"archive", "application/x-tar", "tar", archive.Tar, 2},
	{"archive", "application/gzip", "gz tgz", archive.Gzip, 2},
	{"archive", bzip2, "bz2 tbz2", archive.Bzip2, 1},
	{"archive", xz, "xz txz", archive.XZ, 1},
	{"archive", "application/zstd", "zst", archive.Zstd, 1},
	{"archive", "application/x-7z-compressed", "7z", archive.SevenZip, 1},
	{"archive", "application/vnd.rar", "rar", archive.Rar, 1},
	{"document", envelope, "p7m p7s p7z", mail.Signed, 1},
	{"mail", emlx, "emlx", mail.EMLX, 2},
}
