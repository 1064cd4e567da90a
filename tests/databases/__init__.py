"""The connector suite for databases: every test runs on each kind of system that it applies to."""
