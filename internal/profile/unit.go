package profile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/dustin/go-humanize"

	"github.com/ireego/ireego/internal/target"
)

// Unit is what a metric counts. The names are pprof's.
type Unit string

// The units.
const (
	Count       Unit = "count"
	Nanoseconds Unit = "nanoseconds"
	Bytes       Unit = "bytes"
)

// Format gives "1,234,567", "37.2 KiB" or "20.5 ms".
func (u Unit) Format(value int64) string {
	switch {
	case u == Bytes:
		return target.Size(value).String()
	case u == Nanoseconds && value < 1000:
		return fmt.Sprint(value, " ns")
	case u == Nanoseconds:
		return units.CustomSize("%.4g %s", float64(value), 1000, []string{"ns", "µs", "ms", "s"})
	}
	return humanize.Comma(value)
}

// FormatGrowth is Format with a sign.
func (u Unit) FormatGrowth(value int64) string {
	if value < 0 {
		return "-" + u.Format(-value)
	}
	return "+" + u.Format(value)
}

// groupedDigits has commas only where they cannot be decimal ones.
var groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+[^,\d]*$`)

// Parse reads an amount as people write it: "4M" or "4,000,000", "64KiB" or "64 kB", "20ms". As in data sheets,
// a K of memory is 1024 bytes however it is spelt.
func (u Unit) Parse(text string) (int64, error) {
	text = strings.NewReplacer(" ", "", "_", "").Replace(strings.ToLower(text))
	if groupedDigits.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	parse, advice := parseCount, "give a number, such as 250000, 250k or 4.5M"
	switch u {
	case Bytes:
		parse, advice = parseSize, "give a size, such as 65536, 64KiB or 1.5MiB"
	case Nanoseconds:
		parse, advice = parseTime, "give a time with its unit, such as 500us, 20ms or 1.5s"
	}
	value, err := parse(text)
	if err != nil || !(value >= 0 && value < 1<<60) {
		return 0, errors.New(advice)
	}
	return int64(value), nil
}

// parseCount makes a suffix an exponent, which is exact where multiplying is not.
func parseCount(text string) (float64, error) {
	for suffix, exponent := range map[string]string{"k": "e3", "m": "e6", "g": "e9"} {
		if number, found := strings.CutSuffix(text, suffix); found {
			return strconv.ParseFloat(number+exponent, 64)
		}
	}
	return strconv.ParseFloat(text, 64)
}

func parseSize(text string) (float64, error) {
	size, err := units.RAMInBytes(text)
	if strings.HasPrefix(text, "0x") {
		size, err = strconv.ParseInt(text, 0, 64)
	}
	return float64(size), err
}

func parseTime(text string) (float64, error) {
	duration, err := time.ParseDuration(text)
	return float64(duration), err
}

// ParsePercent reads "2%" or "2" as 2.
func ParsePercent(text string) (float64, error) {
	percent, err := strconv.ParseFloat(strings.TrimRight(strings.TrimSpace(text), " %"), 64)
	if err != nil || !(percent >= 0 && percent <= 1e6) {
		return 0, errors.New("give a percentage of 0 or more, such as 2% or 0.5%")
	}
	return percent, nil
}
