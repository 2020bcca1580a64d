package report

// Versions is the result of `ireego version`.
type Versions struct {
	Ireego   string `json:"ireego"`
	IREE     string `json:"iree"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Render shows the versions in one line.
func (v Versions) Render(p *Printer) {
	p.Linef("ireego %s (IREE %s, %s, %s)", v.Ireego, v.IREE, v.Go, v.Platform)
}
