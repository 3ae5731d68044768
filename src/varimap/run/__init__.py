"""What the workflow's rules call: one function a step."""
