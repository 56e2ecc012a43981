package display

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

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
	return spin(file)
}

// spin redraws one line with a turning wheel, the time so far and the running steps. Stopping erases the line.
func spin(terminal *os.File) (update func(running []string, done, total int), stop func()) {
	const eraseLine = "\r\x1b[K"
	var status atomic.Pointer[string]
	status.Store(new("starting"))
	wheel, start := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Now()
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer fmt.Fprint(terminal, eraseLine)
		for frame := 0; ; frame++ {
			line := fmt.Sprintf("%c %s %.60s", wheel[frame%len(wheel)], time.Since(start).Truncate(time.Second), *status.Load())
			// A line that wraps could not be erased.
			if width, _, err := term.GetSize(int(terminal.Fd())); err == nil && width > 1 {
				line = fmt.Sprintf("%.*s", width-1, line)
			}
			fmt.Fprint(terminal, eraseLine+line)
			select {
			case <-stopped:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	update = func(running []string, done, total int) {
		status.Store(new(fmt.Sprintf("[%d/%d] %s", done, total, strings.Join(running, ", "))))
	}
	return update, sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})
}
