"""Users' tables and tools' output, made into runs."""
