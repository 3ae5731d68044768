"""One module a method: from the runs table to tables, figures and findings."""
