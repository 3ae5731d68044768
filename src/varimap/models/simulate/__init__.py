"""What noise costs a parallel program: simulators, and formulas that they check."""
