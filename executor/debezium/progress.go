package debezium

import (
	"cmp"
	"time"
)

// Progress is how far the changes to one table have come, in the log and in time. Their order does not matter to it.
type Progress struct {
	Furthest Change `json:"furthest"`
	Latest   Change `json:"latest"`
}

// Change is where and when one was made.
type Change struct {
	Place
	At time.Time `json:"at"`
}

// Add takes in a change that is not a snapshot's, as a snapshot may be dated long after its place.
func (p *Progress) Add(c Change) {
	if cmp.Or(cmp.Compare(c.Major, p.Furthest.Major), cmp.Compare(c.Minor, p.Furthest.Minor), c.At.Compare(p.Furthest.At)) > 0 {
		p.Furthest = c
	}
	if c.At.After(p.Latest.At) {
		p.Latest = c
	}
}

// Merge takes in the changes of another.
func (p *Progress) Merge(other Progress) {
	p.Add(other.Furthest)
	p.Add(other.Latest)
}

// HasRestarted reports whether the log has begun again, as on another server, so that new changes have lower places than old ones.
// A change can be dated somewhat before those that it follows, because MySQL may give it the time at which its statement began.
func (p *Progress) HasRestarted() bool { return p.Latest.At.Sub(p.Furthest.At) > time.Hour }
