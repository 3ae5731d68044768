"""The house style, and the plots that several analyses draw."""
