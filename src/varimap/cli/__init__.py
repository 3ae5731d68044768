"""The `varimap` command."""
