# Mistakes in a connection file, and {env: NAME}. test_cases.py describes the keys.

- name: a misspelt key
  connection: |
    sections:
      - name: s
        feilds: []
  exit: 2
  says: ["connection.yaml:3", feilds, did you mean, fields]
- name: a misspelt choice
  connection: "description: x\non_error: contineu"
  exit: 2
  says: ["connection.yaml:2", did you mean, continue]
- name: a repeated key
  connection: "on_error: abort\non_error: reject"
  exit: 2
  says: ["connection.yaml:2", twice]
- name: an unquoted ! is a tag
  connection: |
    sections:
      - name: s
        when: !empty($src.fields.get('a'))
  exit: 2
  says: ["connection.yaml:3", quotes]
- name: so is one with a space after it
  connection: |
    sections:
      - name: s
        when: ! empty($src.fields.get('a'))
  exit: 2
  says: ["connection.yaml:3", quotes]
- name: a when with nothing after it
  connection: "sections:\n  - name: s\n    when:"
  exit: 2
  says: "connection.yaml:3"
- name: an empty script
  connection: "sections:\n  - name: s\n    fields:\n      - {to: a, from: a, script: ' '}"
  exit: 2
  says: ["connection.yaml:4", empty]
- name: an unquoted comma within braces
  connection: "sections: [{name: s, fields: [{to: a, value: red, green}]}]"
  exit: 2
  says: ["connection.yaml:1", quotes]
- name: not YAML
  connection: "description: x\nzone: a: b"
  exit: 2
  says: ["connection.yaml:2", not YAML]
- name: a list where settings belong
  connection: "source: [in.csv]"
  exit: 2
  says: ["connection.yaml:1", a list]
- {name: a blank name, connection: "name: ''", exit: 2, says: name}
- {name: a source with no file, connection: "source: {trim: true}", exit: 2, says: "connection.yaml:1"}
- {name: an unknown zone, connection: "zone: Europe/Pariss", exit: 2, says: Europe/Pariss}
- name: an unknown locale
  connection: "source:\n  file: {path: in.csv}\n  locale: german"
  exit: 2
  says: ["connection.yaml:3", german]
- name: an unknown encoding
  connection: "source: {file: {path: in.csv, encoding: klingon}}"
  exit: 2
  says: klingon
- name: a long delimiter
  connection: "target: {file: {path: out.csv, csv: {delimiter: '||'}}}"
  exit: 2
  says: one ASCII character
- name: an unclosed date in a path
  connection: "target: {file: {path: 'out-%d{yyyy.csv'}}"
  exit: 2
  says: not closed
- name: two sections for one file
  connection: "sections: [{name: a}, {name: b}]"
  exit: 2
  says: "{section}"
- name: two fields of one name
  connection: "sections:\n  - name: s\n    fields:\n      - {to: a, from: a}\n      - {to: a, from: b}"
  exit: 2
  says: ["connection.yaml:5", two fields]
- name: a field with no value
  connection: "sections: [{name: s, fields: [{to: a}]}]"
  exit: 2
  says: from
- name: a file saved on Windows
  connection: "\uFEFFdescription: x\r\non_error: abort\r\n"
  input: "n\n1\n"
  output: "n\n1\n"
- name: any setting may come from the environment
  connection: |
    source: {file: {path: {env: INPUT}}, trim: {env: TRIM}}
    on_error: {env: ON_ERROR}
    sections: [{name: s, fields: [{to: n, from: n}, {to: site, value: {env: SITE}}]}]
  env: {INPUT: other.csv, TRIM: "true", ON_ERROR: abort, SITE: "007"}
  files: {other.csv: "n\n 1 \n"}
  output: "n,site\n1,007\n"
- name: a variable that is not set
  connection: "description: x\nzone: {env: NO_SUCH_VARIABLE}"
  exit: 2
  says: ["connection.yaml:2", NO_SUCH_VARIABLE]
