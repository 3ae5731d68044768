"""The `nodes` analysis: which nodes stand apart from the rest."""
