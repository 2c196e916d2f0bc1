"""Runs logwitness from a clone. The installed `logwitness` command is the same program."""

from logwitness.cli.main import main

if __name__ == "__main__":
    main()
