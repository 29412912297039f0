"""The commands: arguments, files, diagnostics and exit codes."""
