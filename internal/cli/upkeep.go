package cli

// upkeepCommands look after the database as a whole.
type upkeepCommands struct {
	RootKey  rootKeyCommands `cmd:"" help:"Manage the key that seals the secrets."`
	Restored restored        `cmd:"" help:"After restoring a backup: halt everything, and put what was open into doubt."`
}
