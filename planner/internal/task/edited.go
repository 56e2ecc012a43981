package task

// Edited says what edits to the model mean for a table's stored rows. It is zero if they mean nothing.
type Edited struct {
	// Stop, if set, says why the table cannot load.
	Stop string
	// Eras is for a dimension that has kept rows which were dated in older ways. It has the last delivery of each way, oldest first.
	Eras []int64
}
