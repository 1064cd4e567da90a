# What `penstock check` finds before a run. test_cases.py describes the keys.

- name: tests that pass, with no source at hand
  command: check
  connection: |
    sections:
      - name: s
        when: $src.fields.get('state') != 'old'
        fields:
          - {to: sku, from: sku, script: $src.val.toUpperCase()}
          - {to: qty, from: qty, type: integer}
    tests:
      - {row: {sku: a1, qty: 007}, expect: {sku: A1, qty: 7}}
      - {row: {sku: a1}, expect: {qty: null}}
      - {row: {qty: many}, error: whole number}
      - {row: {state: old}, skipped: true}
  says: [4 of 4 tests passed, field names were not checked]
- name: every test that fails is named, with its line
  command: check
  connection: |
    sections: [{name: s, fields: [{to: qty, from: qty, type: integer}]}]
    tests:
      - {name: wrong value, row: {qty: 1}, expect: {qty: 2}}
      - {name: no error, row: {qty: 1}, error: whole}
      - {name: other error, row: {qty: x}, error: picklist}
      - {name: not skipped, row: {qty: 1}, skipped: true}
      - {name: no such field, row: {qty: 1}, expect: {qyt: 1}}
      - {name: expects nothing, row: {qty: 1}}
  exit: 1
  says: ["connection.yaml:3", wrong value, "connection.yaml:8", 0 of 6 tests passed]
- name: a test of a later section
  command: check
  connection: |
    target: {file: {path: "{section}.csv"}}
    sections:
      - {name: a, fields: [{to: n, value: 1}]}
      - {name: b, fields: [{to: n, value: 2}]}
    tests: [{section: b, row: {}, expect: {n: 2}}]
  says: 1 of 1 tests passed
- name: a misspelt column
  command: check
  connection: "sections: [{name: s, fields: [{to: a, from: Amuont}]}]"
  input: "id,Amount\n1,2\n"
  exit: 2
  says: [Amuont, did you mean, Amount]
- name: a misspelt column is reported at the line that names it
  command: check
  connection: "sections:\n  - name: s\n    fields:\n      - {to: a, from: Amuont}"
  input: "id,Amount\n1,2\n"
  exit: 2
  says: "connection.yaml:4"
- name: a misspelt column in a script
  command: check
  connection: "sections: [{name: s, when: \"$src.fields.get('Stauts') != 'old'\"}]"
  input: "id,Status\n1,old\n"
  exit: 2
  says: [Stauts, did you mean]
- name: a misspelt method, with its place in the script and the source line
  command: check
  connection: |
    sections:
      - name: s
        fields:
          - to: a
            from: a
            script: |
              var text = $src.val
              text.toUperCase()
  exit: 2
  says: ["connection.yaml:", "line 2, column 6", text.toUperCase(), toUpperCase]
- name: a misspelt function
  command: check
  connection: "sections: [{name: s, fields: [{to: a, script: \"byte2hx('a')\"}]}]"
  exit: 2
  says: [byte2hx, byte2hex]
- name: a syntax error
  command: check
  connection: "sections: [{name: s, fields: [{to: a, script: 1 + * 2}]}]"
  exit: 2
  says: ["connection.yaml:1", "line 1, column 5"]
- name: a class's method called with a dot
  command: check
  connection: "sections: [{name: s, fields: [{to: a, from: a, script: Integer.parseInt($src.val)}]}]"
  exit: 2
  says: "Integer:"
- name: $src.val with no from
  command: check
  connection: "sections: [{name: s, fields: [{to: a, script: $src.val}]}]"
  exit: 2
  says: from
- name: YYYY where yyyy was meant
  command: check
  connection: "sections: [{name: s, fields: [{to: d, from: d, date: {to: YYYY-MM-dd}}]}]"
  input: "d\n2024-12-30\n"
  says: [warning, yyyy]
- name: DD where dd was meant, in a script
  command: check
  connection: |
    sections:
      - name: s
        fields:
          - to: d
            from: d
            script: LocalDate:parse($src.val).format(DateTimeFormatter:ofPattern('yyyy-MM-DD'))
  input: "d\n2024-12-30\n"
  says: [warning, dd]
- name: YYYY where yyyy was meant, in a path
  command: check
  connection: "target: {file: {path: 'out-%d{YYYY-MM-dd}.csv'}}"
  input: "n\n1\n"
  says: [warning, yyyy]
- name: hh with no AM or PM
  command: check
  connection: "sections: [{name: s, fields: [{to: d, from: d, date: {to: 'yyyy-MM-dd hh:mm'}}]}]"
  input: "d\n2024-12-30T15:00\n"
  says: [warning, use HH]
- name: mm where MM was meant
  command: check
  connection: "sections: [{name: s, fields: [{to: d, from: d, date: {to: yyyy-mm-dd}}]}]"
  input: "d\n2024-06-15\n"
  says: [warning, MM]
