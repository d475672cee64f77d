package cli

// upkeepCommands look after the database as a whole.
type upkeepCommands struct {
	RootKey  rootKeyCommands `cmd:"" help:"Manage the key that seals the secrets."`
	Backup   backup          `cmd:"" help:"Copy the embedded database and its root key, while the server runs."`
	Restored restored        `cmd:"" help:"After restoring a backup: halt everything, and put what was open into doubt."`
}
