package fusefs

import "dowsefs/fusefs/internal/mirror"

// Server is a running mount.
type Server struct {
	mirror *mirror.Mirror
	done   <-chan struct{}
}

// Device returns the device number of the mount.
func (s *Server) Device() uint64 { return s.mirror.Device() }

// Done is closed when the mount has ended and its descriptors are closed.
func (s *Server) Done() <-chan struct{} { return s.done }

// Writing reports whether a program has a file open for writing.
func (s *Server) Writing() bool { return s.mirror.Writing() }

// ChangedBehind drops what the kernel has cached of a path that was changed in the
// source. It may wait for operations on that path, so call it from no handler.
func (s *Server) ChangedBehind(path string) { s.mirror.ChangedBehind(path) }

// SourceReplaced says that the source's descriptor now refers to another folder.
func (s *Server) SourceReplaced() { s.mirror.SourceReplaced() }

// DataPath says how the data of files is served on one file system.
type DataPath struct {
	// Path is where that is mounted in the source, and empty for the one that holds the top.
	Path string
	// Reason is why it has no passthrough, and empty if it has.
	Reason string
}

// DataPaths returns that of the source's own file system, and then those that differ from it.
// Whether files lie on too many stacked file systems is known once one has been opened.
func (s *Server) DataPaths() (paths []DataPath) {
	for _, path := range s.mirror.DataPaths() {
		paths = append(paths, DataPath(path))
	}
	return paths
}
