package extract

import (
	"dowsefs/index/internal/extract/archive"
)

var archiveFormats = []format{
	{"document", "application/postscript", "ps", nil, 0},
	{"document", "image/vnd.djvu", "djvu", nil, 0},
	{"archive", zip, "zip", archive.Zip, 1},
	{"archive", "application/x-tar", "tar", archive.Tar, 1},
	{"archive", "application/gzip", "gz tgz", archive.Gzip, 1},
	{"archive", "application/x-bzip2", "bz2 tbz2", archive.Bzip2, 1},
	{"archive", "application/x-xz", "xz txz", archive.XZ, 1},
	{"archive", "application/zstd", "zst", archive.Zstd, 1},
	{"archive", "application/x-7z-compressed", "7z", nil, 0},
	{"archive", "application/vnd.rar", "rar", nil, 0},
}
