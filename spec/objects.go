package spec

import (
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// IsS3 reports whether a path is an address on S3.
func IsS3(path string) bool { return strings.HasPrefix(path, "s3://") }

// IsUploaded reports whether the source's rows must be sent to a remote engine, which reads only flat Parquet on S3 itself.
func (s *Source) IsUploaded() bool {
	return s.Extract != nil || s.IsFiles() && (s.Format != Parquet || !IsS3(s.Path) || s.mayBeNested())
}

// Partitions limits a source to the hive partitions of a range of days.
type Partitions struct {
	Column *SourceColumn
	// From and To are inclusive, and zero where the range is open.
	From, To time.Time
	// Last counts back from the run's clock.
	Last time.Duration
}

// Moves reports whether the range counts back from the clock. It is false for a source without partitions.
func (p *Partitions) Moves() bool { return p != nil && p.Last > 0 }

// Range gives the first and last day as partition folders spell them.
func (p *Partitions) Range(now time.Time) (first, last string) {
	from, last := p.From, "9999-12-31"
	if p.Moves() {
		from = now.Add(-p.Last)
	}
	if !p.To.IsZero() {
		last = p.To.Format(time.DateOnly)
	}
	return from.Format(time.DateOnly), last
}

func (r *resolver) resolvePartitions(s *Source, n *node) *Partitions {
	if n == nil || n.get("column") == nil {
		return nil
	}
	p := &Partitions{Column: s.Column(n.get("column").value)}
	if c := p.Column; c == nil || c.Type.Kind != Date || c.Format != "" || c.FromPath != nil {
		r.problems.Add(n.get("column").pos, CodeReference, "name a date column whose folders read like day=2026-05-31", "%q is not a partition by day", n.get("column").value)
		return nil
	}
	for key, day := range map[string]*time.Time{"from": &p.From, "to": &p.To} {
		var ok bool
		if *day, ok = ParseTime(n.get(key).text()); !ok && n.get(key) != nil {
			r.problems.Add(n.get(key).pos, CodeBadValue, "write a day such as 2026-05-31", "%q is not a day", n.get(key).value)
		}
	}
	if last := n.get("last"); last != nil {
		r.forbid(n, "beside `last`", "from")
		if p.Last, _ = parseDuration(last.value); p.Last <= 0 {
			r.problems.Add(last.pos, CodeBadValue, "write a duration such as 30d", "%q is not a duration", last.value)
		}
	}
	return p
}

func (r *resolver) checkScheme(n *node) {
	if path := n.text(); strings.Contains(path, "://") && !IsS3(path) {
		r.problems.Add(n.pos, CodeBadValue, "use a local path or s3://bucket/prefix", "%q is neither local nor on S3", path)
	}
}

// MirrorPartitions names the columns by which a mirror is partitioned.
func MirrorPartitions() []string { return []string{"queue_state", "queued_on"} }

// resolveMirror refuses a place that a source reads, or that another fact mirrors to.
func (r *resolver) resolveMirror(f *Fact, n *node) {
	mirror := n.get("mirror")
	if mirror == nil || mirror.broken {
		return
	}
	if !n.has("lookups") {
		r.forbid(n, "to a fact without lookups", "mirror")
	}
	for _, name := range MirrorPartitions() {
		if f.Column(name) != nil {
			r.problems.Add(mirror.pos, CodeConflict, "rename the column", "a mirror needs the name %q for its folders", name)
		}
	}
	r.checkScheme(mirror)
	f.Mirror = strings.TrimRight(mirror.value, "/") + "/"
	if !IsS3(f.Mirror) && !r.project.Target.IsEmbedded() {
		r.problems.Add(mirror.pos, CodeBadValue, "use s3://bucket/prefix", "a remote engine cannot write to the local folder %q", mirror.value)
	}
	places := map[string]string{}
	for _, s := range r.project.Sources {
		if fixed := strings.IndexAny(s.Path, "*?[{"); fixed >= 0 {
			places[s.Path[:fixed]] = "source " + s.Name
		} else if s.IsFiles() {
			places[strings.TrimRight(s.Path, "/")+"/"] = "source " + s.Name
		}
	}
	for _, other := range r.project.Facts {
		if other.Mirror != "" {
			places[other.Mirror] = "the mirror of " + other.Name
		}
	}
	for place, owner := range places {
		if place, own := strings.TrimPrefix(place, "./"), strings.TrimPrefix(f.Mirror, "./"); strings.HasPrefix(place, own) || strings.HasPrefix(own, place) {
			r.problems.Add(mirror.pos, CodeConflict, "give the mirror a folder of its own", "the mirror overlaps %s", owner)
		}
	}
}

// Shown gives a delivered file's place as the model would write it, from its path under the source's root.
func (s *Source) Shown(file string) string {
	scheme, place := "", filepath.ToSlash(s.Path)
	if IsS3(place) {
		scheme, place = "s3://", strings.TrimPrefix(place, "s3://")
	}
	switch place = path.Clean(place); {
	case IsGlob(place):
		place, _ = doublestar.SplitPattern(place)
	case path.Base(place) == file:
		return scheme + place
	}
	return scheme + path.Join(place, file)
}
