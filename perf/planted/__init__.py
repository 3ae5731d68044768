"""Real programs, and real disturbances to plant in some of their runs."""
