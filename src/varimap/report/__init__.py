"""The study's report: one offline HTML file."""
