"""The `opsviz` command."""
