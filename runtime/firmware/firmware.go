// Package firmware holds the freestanding C that ireego builds around a model. It is not an API.
//
// core has the start-up code and the device stub, ports a file for each chip family, and templates what is written
// anew for each image.
package firmware

import "embed"

// Files holds the three folders.
//
//go:embed core ports templates
var Files embed.FS
