"""The typed study file, its units and its expressions."""
