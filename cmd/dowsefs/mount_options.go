package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dowsefs/fusefs"
)

// isMountCall tells how mount(8) calls a FUSE file system: SOURCE MOUNTPOINT -o OPTIONS.
func isMountCall(args []string) bool {
	return len(args) == 2 && strings.Contains(args[0], "/") || slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-o") })
}

// passedOver are for mount(8) and systemd, or say what holds anyway. The mount is always
// nosuid and nodev, the source decides about access times, and mount(8) puts rw in front
// of any list without ro.
var passedOver = strings.Fields(`rw defaults auto noauto nofail _netdev user nouser users owner group comment silent loud
	suid nosuid dev nodev atime diratime nodiratime relatime norelatime strictatime nostrictatime lazytime nolazytime
	iversion noiversion mand nomand default_permissions nonempty fsname subtype`)

// applyOptions sets the flags that the options of -o stand for.
func (o *mountOptions) applyOptions(flags *pflag.FlagSet, lists []string) error {
	for _, list := range lists {
		for _, option := range splitOptions(list) {
			if err := applyOption(flags, &o.fs, option); err != nil {
				return err
			}
		}
	}
	return nil
}

// splitOptions keeps a comma between double quotes, as mount(8) does, or after a backslash, as FUSE does.
func splitOptions(list string) (options []string) {
	var option []byte
	quoted := false
	for i := 0; i < len(list); i++ {
		switch {
		case list[i] == '"':
			quoted = !quoted
		case list[i] == ',' && !quoted:
			options, option = append(options, string(option)), nil
		case strings.HasPrefix(list[i:], `\,`):
			option, i = append(option, ','), i+1
		default:
			option = append(option, list[i])
		}
	}
	return append(options, string(option))
}

func applyOption(flags *pflag.FlagSet, fs *fusefs.Options, option string) error {
	name, value, hasValue := strings.Cut(option, "=")
	switch name {
	case "ro":
		name = "read-only"
	case "noexec", "noatime", "sync", "dirsync":
		fs.Generic = append(fs.Generic, name)
		return nil
	case "exec", "async":
		fs.Generic = slices.DeleteFunc(fs.Generic, func(set string) bool { return set == "no"+name || "a"+set == name })
		return nil
	case "remount":
		return errors.New("a mount cannot be changed while it runs; unmount it, and mount it again")
	case "rules":
		value = strings.ReplaceAll(value, ":", ",")
	}
	flag := flags.Lookup(strings.ReplaceAll(name, "_", "-"))
	switch {
	case name == "" || slices.Contains(passedOver, name) || strings.HasPrefix(strings.ToLower(name), "x-"):
		return nil
	case flag == nil || flag.Name == "options":
		return fmt.Errorf("there is no option %q; they are the flags of dowsefs mount --help without the dashes, with a list as in rules=hidden:dev", name)
	case !hasValue && flag.NoOptDefVal == "":
		return fmt.Errorf("the option %s needs a value, as in %[1]s=VALUE", name)
	case !hasValue:
		value = flag.NoOptDefVal
	}
	return flags.Set(flag.Name, value)
}
