"""The command line. Nothing outside this folder prints."""
