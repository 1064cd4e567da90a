# Target formats and their options. test_cases.py describes the keys.

- name: a delimiter decides what is quoted
  connection: "target: {file: {path: out.csv, csv: {delimiter: ';'}}}"
  input: &input "a,b\n\"1,5\",x;y\n,z\n"
  output: "a;b\n1,5;\"x;y\"\n;z\n"
- name: quote_all, CRLF and a byte-order mark
  connection: "target: {file: {path: out.csv, csv: {quote_all: true, line_end: crlf, bom: true}}}"
  input: *input
  output: "\uFEFF\"a\",\"b\"\r\n\"1,5\",\"x;y\"\r\n\"\",\"z\"\r\n"
- name: no header
  connection: "target: {file: {path: out.csv, csv: {header: false}}}"
  input: *input
  output: "\"1,5\",x;y\n,z\n"
- name: TSV by extension, in a new folder
  connection: "target: {file: {path: new/deep/out.tsv}}"
  input: *input
  output: {new/deep/out.tsv: "a\tb\n1,5\tx;y\n\tz\n"}
- name: format outranks the extension
  connection: "target: {file: {path: out.csv, format: jsonl}}"
  input: *input
  output: |
    {"a":"1,5","b":"x;y"}
    {"a":"","b":"z"}
- name: a lone empty cell is not written as a blank line
  connection: "sections: [{name: s, fields: [{to: a, from: a}]}]"
  input: *input
  output: "a\n\"1,5\"\n\"\"\n"
- name: a formula is written as it came
  input: &formula "a,b\n=1+1,@x\n"
  output: *formula
- name: JSON has declared types, with every digit
  connection: |
    source:
      file: {path: in.csv}
      fields:
        - {name: id, type: integer}
        - {name: price, type: decimal}
        - {name: live, type: boolean}
    target: {file: {path: out.jsonl}}
  input: "id,price,live,code\n92233720368547758099,0.10,Yes,007\n,,,x\n"
  output:
    out.jsonl: |
      {"id":92233720368547758099,"price":0.10,"live":true,"code":"007"}
      {"id":null,"price":null,"live":null,"code":"x"}
- name: JSON tells empty from null and unset
  connection: |
    target: {file: {path: out.ndjson}}
    sections:
      - name: s
        fields:
          - {to: empty, from: a}
          - {to: nothing, value: null}
          - {to: unset, from: b, when: "false"}
          - {to: number, from: b, type: integer}
          - {to: computed, script: 6 * 7}
  input: "a,b\n,12\n"
  output:
    out.ndjson: |
      {"empty":"","nothing":null,"unset":null,"number":12,"computed":42}
- name: JSON cannot hold two columns of one name
  connection: "target: {file: {path: out.json}}"
  input: "a,a\n1,2\n"
  exit: 1
  says: two columns
