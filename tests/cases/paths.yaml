# Patterns in paths. test_cases.py describes the keys.

- name: files are read in name order, each with its own layout
  connection: &glob "source: {file: {path: 'in/day-*.csv'}}"
  files:
    in/day-2.csv: "qty;sku\r\n3;B2"
    in/day-1.csv: "sku,qty\nA1,2"
    in/day-3.csv: "sku,qty\n"
    in/other.csv: "sku,qty\nZ9,9\n"
  output: "sku,qty\nA1,2\nB2,3\n"
- name: a failure names its file and line, and its row in the whole source
  connection: *glob
  files: {in/day-1.csv: "sku,qty\nA1,2\n", in/day-2.csv: "sku,qty\nB2\n"}
  output: "sku,qty\nA1,2\n"
  failures: [{input: in/day-2.csv, line: 2, row: 2}]
- name: a later file that lacks a column stops everything
  connection: *glob
  files: {in/day-1.csv: "sku,qty\nA1,2\n", in/day-2.csv: "sku\nB2\n"}
  exit: 1
  says: [day-2.csv, qty]
- name: a later file's extra column is not dropped silently
  connection: *glob
  files: {in/day-1.csv: "sku,qty\nA1,2\n", in/day-2.csv: "sku,qty,bin\nB2,3,x\n"}
  exit: 1
  says: [day-2.csv, bin]
- {name: no match, connection: *glob, exit: 1, says: no file matches}
- name: single characters and classes
  connection: "source: {file: {path: '[ab]?.csv'}}"
  files: {a1.csv: "n\n1\n", b2.csv: "n\n2\n", c3.csv: "n\n3\n", a44.csv: "n\n4\n"}
  output: "n\n1\n2\n"
- name: a file whose name looks like a pattern
  connection: "source: {file: {path: 'export [1].csv'}}"
  files: {"export [1].csv": "n\n1\n"}
  output: "n\n1\n"
- name: a target that is a folder
  connection: "target: {file: {path: out}}"
  input: "n\n1\n"
  files: {out/keep.txt: ""}
  exit: 1
  says: is a folder
