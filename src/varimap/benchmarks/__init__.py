"""One adapter a tool: the command that runs it and the parser of its output."""
