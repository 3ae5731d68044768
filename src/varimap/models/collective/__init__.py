"""The analytical model of two-phase collective I/O."""
