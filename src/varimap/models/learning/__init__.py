"""General learners, the search for their settings, and choosing by what they predict."""
