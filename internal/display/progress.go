package display

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/briandowns/spinner"
	"golang.org/x/term"
)

// Progress shows the running steps while out is a terminal or a Log. Call stop before writing to out.
func Progress(out io.Writer) (update func(running []string, done, total int), stop func()) {
	if log, ok := out.(Log); ok {
		return log.steps(), func() {}
	}
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil, func() {}
	}
	var mutex sync.Mutex
	status, start := "starting", time.Now()
	wheel := spinner.New(spinner.CharSets[14], 100*time.Millisecond, spinner.WithWriterFile(file), spinner.WithHiddenCursor(false))
	wheel.PreUpdate = func(s *spinner.Spinner) {
		mutex.Lock()
		defer mutex.Unlock()
		s.Suffix = fmt.Sprintf(" %s %.60s", time.Since(start).Truncate(time.Second), status)
	}
	wheel.Start()
	return func(running []string, done, total int) {
		mutex.Lock()
		defer mutex.Unlock()
		status = fmt.Sprintf("[%d/%d] %s", done, total, strings.Join(running, ", "))
	}, wheel.Stop
}
