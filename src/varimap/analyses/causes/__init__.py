"""Why runs vary, and the experiment that proves it."""
