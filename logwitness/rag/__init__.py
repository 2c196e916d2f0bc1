"""Search by meaning and by keyword: over log templates, and over runbooks and papers."""
