package cli

// Each shell asks the binary itself, so what it offers never falls behind the commands.
var completionScripts = map[string]string{
	"bash": "complete -o default -C anlyond anlyond",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C anlyond anlyond",
	"fish": "complete -c anlyond -a '(env COMP_LINE=(commandline -cp) anlyond)'",
}

type completion struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of: ${enum}."`
}

func (c completion) Run() error { return printLine(completionScripts[c.Shell], nil) }
