package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ireego/ireego/internal/flash/flashtest"
)

func init() { commands["board"] = plugInBoard }

func plugInBoard(ts *testscript.TestScript, negated bool, args []string) {
	t := ts.Value(testKey{}).(*testing.T)
	switch {
	case !negated && len(args) == 1 && args[0] == "probe":
		ts.Setenv("PROBE_CFG", flashtest.Microbit(t))
	case !negated && len(args) == 2 && args[0] == "qemu":
		ts.Setenv("SERVER", flashtest.QEMU(t, flashtest.Profile(t, args[1]).Board()))
	default:
		usage(ts, false, "board probe | board qemu TARGET")
	}
}
