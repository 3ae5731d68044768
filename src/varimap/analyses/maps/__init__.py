"""The parts of `variability_map`: its model, its validation, its views and its findings."""
