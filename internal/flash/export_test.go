package flash

import "time"

// Pour is exported for a test whose drive fails on cue.
var Pour = pour

// SetSettleTime returns what restores it.
func SetSettleTime(d time.Duration) (restore func()) {
	before := settleTime
	settleTime = d
	return func() { settleTime = before }
}
