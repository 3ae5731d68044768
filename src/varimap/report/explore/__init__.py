"""What the reader can explore in the page: its data, worked out here, and its scripts."""
