package dialect

// Capabilities says what an engine can do and what it needs. Code outside this
// package and the engine's own asks for one of these, never for the engine's name.
type Capabilities struct {
	// Transactions is set if several writes can commit as one. Without them,
	// writes read only from work tables that outlive the connection, so that the
	// next run can repeat them.
	Transactions bool
	// AtomicMigrations is set if a change of structure can commit along with its ledger entry.
	AtomicMigrations bool
	// AsOfJoin is set if the engine has ASOF LEFT JOIN … ON a.t >= b.t.
	AsOfJoin bool
	// DeclaresKeys is set if tables declare their primary and foreign keys.
	DeclaresKeys bool
	// DeclaresChecks is set if tables declare their checks as constraints.
	DeclaresChecks bool

	// UploadsRows is set if the engine cannot read this machine's files. A separate
	// embedded engine then reads and types them, and its rows are uploaded.
	UploadsRows bool
	// ConversionMacros is set if Convert calls macros, which Setup must have defined.
	ConversionMacros bool
	// RowIDs is set if a temporary table numbers its rows in `rowid`, in the order
	// in which they were read. Otherwise RowNumber numbers them as they are read.
	RowIDs bool
	// StreamsWindows is set if a window without an order sees rows in their stored
	// order, and gives its first row without reading the rest.
	StreamsWindows bool
	// StoresSharedQueries is set if a query of a WITH that is read twice is copied first, unless it is marked NOT MATERIALIZED.
	StoresSharedQueries bool
	// TempTablesUseOurMemory is set if temporary tables live in this process, so
	// that dropping one early leaves more memory for the next statement.
	TempTablesUseOurMemory bool

	// NeedsLease is set if nothing but a row in the lease ledger keeps a second
	// writer out. Otherwise the driver takes a lock when it opens the warehouse.
	NeedsLease bool
	// StaleSessions is set if a session may miss what others have committed since it was opened.
	StaleSessions bool
	// ReviewedMigrations is set if `apply` must not write a missing migration
	// itself, because other people share the warehouse and should see the file first.
	ReviewedMigrations bool
	// WarehouseIsFile is set if a warehouse is the file at its target's path. Two
	// targets then share nothing unless they name the same file.
	WarehouseIsFile bool

	// IsEmbedded is set if the engine is the embedded one. SQL that does not bind there cannot run on it.
	IsEmbedded bool
	// SearchPath is set if a name without a schema can be looked for in several schemas.
	SearchPath bool
	// BackslashEscapes is set if a backslash can escape a quote in a string.
	BackslashEscapes bool
	// UpperCaseNames is set if the engine stores the model's names in upper case.
	UpperCaseNames bool
	// HidesTagsAndGrants is set if the driver's description of a table lacks its tags and grants.
	HidesTagsAndGrants bool
	// RunsBundles is set if `export` can write an asset bundle that runs the project on the engine.
	RunsBundles bool
}
