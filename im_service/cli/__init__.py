"""The command line. Each command is a module that `main` imports when it is called."""
