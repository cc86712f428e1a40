package main

import "github.com/spf13/cobra"

// addCompletion adds cobra's command with examples, and makes it refuse a shell
// that it does not know: otherwise its help would be sourced as the script.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, err := root.Find([]string{"completion"})
	cobra.CheckErr(err)
	cmd.Example = `  source <(emucal completion bash)
  emucal completion zsh > "${fpath[1]}/_emucal"
  emucal completion fish > ~/.config/fish/completions/emucal.fish`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}
