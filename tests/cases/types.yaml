# Declared types in the source's locale. test_cases.py describes the keys.

- name: German numbers
  connection: "source: {file: {path: in.csv}, locale: de-DE, fields: [{name: n, type: decimal}]}"
  input: "id;n\n1;1.234,56\n2; -0,10 \n3;1.234\n4;12.5\n5;1,234.56\n"
  output: "id,n\n1,1234.56\n2,-0.10\n3,1234\n"
  failures: [{row: 4, field: "n", reason: de}, {row: 5}]
- name: British numbers
  connection: "source: {file: {path: in.csv}, locale: en-GB, fields: [{name: n, type: decimal}]}"
  input: "id;n\n1;1,234.50\n2;(12.00)\n3;12,5\n4;1.234,56\n5;12 kg\n6;NaN\n7;-\n"
  output: "id,n\n1,1234.50\n2,-12.00\n"
  failures: [{row: 3}, {row: 4}, {row: 5}, {row: 6}, {row: 7}]
- name: French numbers, with any kind of space
  connection: "source: {file: {path: in.csv}, locale: fr-FR, fields: [{name: n, type: decimal}]}"
  input: "id;n\n1;1 234,5\n2;1\u00A0234,5\n3;1\u202F234,5\n"
  output: "id,n\n1,1234.5\n2,1234.5\n3,1234.5\n"
- name: with no locale a comma is not guessed at
  connection: "source: {file: {path: in.csv}, fields: [{name: n, type: decimal}]}"
  input: "id;n\n1;1,234\n2;0.1000000000000000000000000000000000000001\n"
  output: "id,n\n2,0.1000000000000000000000000000000000000001\n"
  failures: [{row: 1, reason: source.locale}]
- name: an integer is never rounded
  connection: "source: {file: {path: in.csv}, fields: [{name: n, type: integer}]}"
  input: "n\n+007\n12.0\n12.5\n1.2E+17\n"
  output: "n\n7\n12\n"
  failures: [{row: 3, reason: whole number}, {row: 4}]
- name: booleans
  connection: "source: {file: {path: in.csv}, fields: [{name: b, type: boolean}]}"
  input: "b\nYES\nn\n1\nFalse\nmaybe\n"
  output: "b\ntrue\nfalse\ntrue\nfalse\n"
  failures: [{row: 5, reason: maybe}]
- name: binary is base64
  connection: "source: {file: {path: in.csv}, fields: [{name: b, type: binary}]}"
  input: "b\nAP8Q\n*!*\n"
  output: "b\nAP8Q\n"
  failures: [{row: 2, reason: base64}]
- name: scripts see declared types, and decimals stay exact
  connection: |
    source:
      file: {path: in.csv}
      fields: [{name: qty, type: integer}, {name: price, type: decimal}]
    sections:
      - name: s
        fields:
          - {to: next, from: qty, script: $src.val + 1}
          - {to: joined, from: code, script: $src.val + 1}
          - {to: total, from: price, script: $src.val * $src.fields.get('qty')}
  input: "qty,code,price\n3,3,0.10\n"
  output: "next,joined,total\n4,31,0.30\n"
- name: a declared field that the file lacks
  connection: "source: {file: {path: in.csv}, fields: [{name: amuont, type: decimal}]}"
  input: "id,amount\n1,2\n"
  exit: 1
  says: [amuont, did you mean]
