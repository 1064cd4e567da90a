"""JSON, XML and workbooks as sources and targets, groups of rows, and messages."""
