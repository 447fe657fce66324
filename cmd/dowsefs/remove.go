package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/index"
)

var removeCommand = command{
	name: "remove", operands: "SOURCE", summary: "Delete the index of SOURCE, and none of its files",
	define: func(in *invocation) func() error {
		isSure := in.flags.Bool("yes", false, "do not ask first")
		return func() error {
			place, err := findSource(in)
			if err == nil && !*isSure {
				err = confirmRemoval(place)
			}
			if err != nil {
				return err
			}
			return home.AsOwner(place.Index, func() error { return remove(place) })
		}
	},
}

// findSource takes only the very source of an index that is not in use. That source may be gone.
func findSource(in *invocation) (none home.Place, _ error) {
	source, err := home.Real(in.path())
	if err != nil {
		return none, err
	}
	if isMountpoint(source) {
		return none, fmt.Errorf("%s is mounted; unmount it, and then name its source", in.path())
	}
	place, err := home.Find(in.chosenIndex, source)
	if err != nil {
		return none, fmt.Errorf("%w; dowsefs list shows the sources and their indexes", err)
	}
	if place.Scope != "" {
		return none, fmt.Errorf("%s has no index of its own, but lies in the source %s", in.path(), place.Source)
	}
	return place, errIfHeld(home.HolderOf(place.Index))
}

func errIfHeld(holder *home.Holder) error {
	if holder == nil {
		return nil
	}
	holder.Close()
	if holder.Mountpoint == "" {
		return errors.New("the index is in use by dowsefs index; wait for that to finish")
	}
	return fmt.Errorf("the source is mounted on %s; unmount it first", holder.Mountpoint)
}

func confirmRemoval(place home.Place) error {
	fmt.Fprintf(os.Stderr, "Delete the index of %s in %s, with its settings and saved searches? [y/N] ",
		display.Escape(place.Source), display.Escape(place.Index))
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	if !display.IsTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr)
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was deleted; answer y, or give --yes")
	}
	return nil
}

func remove(place home.Place) error {
	claimed, holder, err := home.Acquire(place.Index, place.Source)
	if claimed == nil {
		return errors.Join(err, errIfHeld(holder))
	}
	defer home.Release(claimed)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	foreign, err := index.Remove(ctx, place.Index)
	if err != nil {
		return fmt.Errorf("the index in %s is not removed: %w; mend that, and try again", place.Index, err)
	}
	home.Unregister(place.Index)
	if len(foreign) > 0 {
		warn(fmt.Sprintf("%s stays, since it holds %s that dowsefs did not make, such as %s",
			place.Index, display.Count(len(foreign), "thing"), foreign[0]))
		return nil
	}
	_ = os.Remove(place.Index) // it may be a mountpoint, or lie in a folder of somebody else
	return nil
}
