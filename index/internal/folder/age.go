package folder

import (
	"os"
	"time"
)

// NoteCurrent records that the index is up to date now. It is cheap to call often.
func (f *Folder) NoteCurrent() {
	const grain = 10 * time.Minute
	last, _ := f.LastCurrent()
	if f.Dir() == "" || time.Since(last).Abs() < grain {
		return
	}
	// After an error the index only seems older than it is.
	if file, err := os.OpenFile(f.Path(currentFile), os.O_RDONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = os.Chtimes(file.Name(), time.Time{}, time.Now()), file.Close()
	}
}

// LastCurrent returns about when the index was last up to date.
func (f *Folder) LastCurrent() (time.Time, error) {
	info, err := os.Stat(f.Path(currentFile))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
