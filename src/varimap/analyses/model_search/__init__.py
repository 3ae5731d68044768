"""The `model_search` analysis: a readable formula, trained small and tested large."""
