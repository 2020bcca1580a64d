package toolchain

// IreegoVersion is the release of ireego itself.
func IreegoVersion() string { return "0.1.0" }
