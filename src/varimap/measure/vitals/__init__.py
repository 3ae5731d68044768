"""What a run used, and what its node did meanwhile. `study/vitals.py` says what each one means."""
