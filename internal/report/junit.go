package report

import (
	"encoding/xml"
	"strings"

	"github.com/ireego/ireego/internal/diag"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Seconds  float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// JUnit gives the batch as JUnit XML, a test case for each job. A failed check is a failure; the rest are errors.
func (b *Batch) JUnit(command string) ([]byte, error) {
	suite := junitSuite{Name: "ireego " + command, Tests: len(b.Jobs)}
	var milliseconds int64
	for _, job := range b.Jobs {
		test := junitCase{Class: "ireego." + command, Name: job.Title(), Seconds: float64(job.Duration.Milliseconds()) / 1000}
		milliseconds += job.Duration.Milliseconds()
		if job.Result != nil {
			test.Output = plainText(job.Result.Render)
		}
		if job.Err != nil {
			problem := &junitProblem{job.Err.Error(), plainText(func(p *Printer) { renderError(p, job.Err) })}
			if diag.From(job.Err).Kind == diag.Check {
				test.Failure = problem
				suite.Failures++
			} else {
				test.Error = problem
				suite.Errors++
			}
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Seconds = float64(milliseconds) / 1000
	body, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(body) + "\n"), err
}

func plainText(render func(*Printer)) string {
	var out strings.Builder
	render(NewPrinter(&out))
	return out.String()
}
