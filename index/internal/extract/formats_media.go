package extract

import (
	"dowsefs/index/internal/extract/media"
)

var mediaFormats = []format{
	{"image", "image/jpeg", "jpg jpeg", media.Picture, 2},
	{"image", "image/png", "png", media.Picture, 2},
	{"image", "image/gif", "gif", nil, 0},
	{"image", "image/webp", "webp", media.Picture, 2},
	{"image", "image/tiff", "tif tiff dng cr2 nef arw", media.Picture, 2},
	{"image", "image/bmp", "bmp", nil, 0},
	{"image", "image/heic", "heic heif", media.Picture, 2},
	{"image", "image/avif", "avif", media.Picture, 2},
	{"audio", "audio/mpeg", "mp3", media.Audio, 2},
	{"audio", "audio/flac", "flac", media.Audio, 2},
	{"audio", "audio/ogg", "ogg oga opus", media.Audio, 2},
	{"audio", "audio/wav", "wav", media.Audio, 2},
	{"audio", "audio/mp4", "m4a m4b", media.Audio, 2},
	{"audio", "audio/aac", "aac", nil, 0},
	{"audio", "audio/x-ms-wma", "wma", nil, 0},
	{"video", "video/mp4", "mp4 m4v", nil, 0},
	{"video", "video/x-matroska", "mkv", nil, 0},
	{"video", "video/webm", "webm", nil, 0},
	{"video", "video/quicktime", "mov", nil, 0},
	{"video", "video/x-msvideo", "avi", nil, 0},
	{"video", "video/mpeg", "mpg mpeg", nil, 0},
	{"video", "video/x-ms-wmv", "wmv", nil, 0},
}
