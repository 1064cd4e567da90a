# With no sections, every column is copied.
