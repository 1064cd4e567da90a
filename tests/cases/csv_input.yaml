# Files as people save them. test_cases.py describes the keys.

- name: values are never reinterpreted
  input: &exact "code,id,price,flag,day,power\n007,9223372036854775809,0.10,NO,1/2/03,1e5\n"
  output: *exact
  counters: {inserted: 1}
- name: a byte-order mark
  input: "\uFEFFsku,qty\nA1,2\nB2,3\n"
  output: &plain "sku,qty\nA1,2\nB2,3\n"
- {name: CRLF, input: "sku,qty\r\nA1,2\r\nB2,3\r\n", output: *plain}
- {name: CR, input: "sku,qty\rA1,2\rB2,3\r", output: *plain}
- {name: mixed line ends, input: "sku,qty\r\nA1,2\rB2,3\n", output: *plain}
- {name: no last line end, input: "sku,qty\nA1,2\nB2,3", output: *plain}
- {name: tabs, input: "sku\tqty\nA1\t2\nB2\t3\n", output: *plain}
- {name: bars, input: "sku|qty\nA1|2\nB2|3\n", output: *plain}
- {name: a sep= line, input: "sep=~\r\nsku~qty\r\nA1~2\r\nB2~3\r\n", output: *plain}
- {name: every cell quoted, input: "\"sku\",\"qty\"\n\"A1\",\"2\"\n\"B2\",\"3\"", output: *plain}
- {name: a space after each separator, input: "sku, qty\nA1, 2\nB2, \"3\"\n", output: *plain}
- {name: trailing separators, input: "sku,qty,,\nA1,2,,\nB2,3,,\n", output: *plain}
- {name: trailing separators in the data only, input: "sku,qty\nA1,2,\nB2,3,\n", output: *plain}
- name: blank rows are not records
  input: "\nsku,qty\n\nA1,2\n,\nB2,3\n\n\n"
  output: *plain
  counters: {inserted: 2}
- name: a title is skipped and reported
  input: "Stock report\n\nsku,qty\nA1,2\nB2,3\n"
  output: *plain
  says: Stock report
- name: a title padded by a spreadsheet
  connection: &named |
    sections:
      - name: stock
        fields: [{to: sku, from: Stock Code}, {to: qty, from: Qty}]
  input: "Stock report,\nWeek 12,\nStock Code,Qty\nA1,2\nB2,3\n"
  output: *plain
- name: headers in another case, order and spacing
  connection: *named
  input: " QTY ,note,stock_code\n2,x,A1\n3,y,B2\n"
  output: *plain
- name: header_line
  connection: "source: {file: {path: in.csv, csv: {header_line: 2}}}"
  input: "made,today\nsku,qty\nA1,2\nB2,3\n"
  output: *plain
- name: no header, with names given
  connection: "source: {file: {path: in.csv, csv: {header: false, columns: [sku, qty]}}}"
  input: "A1,2\nB2,3\n"
  output: *plain
- name: no header, with no names
  connection: "source: {file: {path: in.csv, csv: {header: false}}}"
  input: "A1,2\n"
  output: "column 1,column 2\nA1,2\n"
- name: semicolons with decimal commas
  input: "sku;price\nA1;2,50\nB2;3,75\n"
  output: "sku,price\nA1,\"2,50\"\nB2,\"3,75\"\n"
- name: a given delimiter outranks the header
  connection: "source: {file: {path: in.csv, csv: {delimiter: ';'}}}"
  input: "a,b,c;d\n1,2,3;4\n"
  output: "\"a,b,c\",d\n\"1,2,3\",4\n"
- name: a delimiter that cannot be told
  input: "a;b|c\n1;2|3\n"
  exit: 1
  says: source.file.csv.delimiter
- name: semicolons and commas that fit equally well
  input: "Name;Price, net\nA;1,5\nB;2,5\n"
  exit: 1
  says: source.file.csv.delimiter
- name: a label and its value above the names leave the header unclear
  input: "Report date:,2024-01-01,\nid,name,city\n1,Ada,London\n2,Bo,Oslo\n"
  exit: 1
  says: header_line
- name: quotes, separators and line ends within cells
  input: &quoted "id,note\n1,\"a,b\"\n2,\"say \"\"hi\"\"\"\n3,\"one\r\n\r\ntwo\nthree\"\n"
  output: *quoted
- name: an inch mark opens no quote
  input: "part,qty\n3\" nail,5\n5\" bolt,6\n"
  output: "part,qty\n\"3\"\" nail\",5\n\"5\"\" bolt\",6\n"
- name: text keeps its spaces
  input: &spaced "sku,qty\n A1 , 2\nB2,3 \n"
  output: *spaced
- name: trim
  connection: "source: {file: {path: in.csv}, trim: true}"
  input: *spaced
  output: *plain
- name: a header alone
  input: "sku,qty\n"
  output: "sku,qty\n"
  counters: {}
- name: a row of the wrong width is rejected, with its line and text
  input: "sku,qty\nA1,2\n\"C\n3\",4,5\n\nD4\nB2,3\n"
  output: *plain
  counters: {inserted: 2, rejected: 2}
  failures:
    - {row: 2, line: 3, reason: "expected 2 fields, found 3", record: "\"C\n3\",4,5"}
    - {row: 3, line: 6, reason: "expected 2 fields, found 1", record: D4}
- name: a missing column
  connection: *named
  input: "Stock Cod,Qty\nA1,2\n"
  exit: 1
  says: [no column, did you mean]
- name: an ambiguous column
  connection: *named
  input: "stock code,STOCK CODE,Qty\nA1,B2,2\n"
  exit: 1
  says: [column 1, column 2]
- {name: an empty file, input: "", exit: 1, says: [in.csv, empty]}
- {name: a file of blank lines, input: "\uFEFF\r\n\r\n", exit: 1, says: empty}
- {name: a missing file, exit: 1, says: in.csv}
- name: an unclosed quote
  input: "sku,qty\nA1,2\n\"B2,3\nC3,4\n"
  exit: 1
  says: [line 3, never closed]
- name: an unclosed quote does not swallow rows up to the next quote
  input: "sku,note\nA1,\"open\nB2,plain\nC3,\"closed\"\n"
  exit: 1
  says: [line 2, quote]
- name: a value that spells a missing column's name does not make its row the header
  connection: "sections: [{name: s, fields: [{to: address, from: Email}]}]"
  input: "id,channel\n1,Phone\n2,Post\n3,Email\n4,Phone\n"
  exit: 1
  says: in.csv
