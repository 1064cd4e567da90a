# Sections, conditions, picklists and on_error. test_cases.py describes the keys.

- name: each section has its own file, condition and counters
  connection: |
    target: {file: {path: "{section}.csv"}}
    sections:
      - name: all
      - name: large
        when: $src.fields.get('qty') > 10
        fields: [{to: item, from: sku}]
      - name: counted
        fields: [{to: n, from: sku, picklist: {values: {A1: one}}}]
  input: "sku,qty\nA1,2\nB2,30\n"
  output: {all.csv: "sku,qty\nA1,2\nB2,30\n", large.csv: "item\nB2\n", counted.csv: "n\none\n"}
  sections:
    all: {inserted: 2}
    large: {inserted: 1, skipped: 1}
    counted: {inserted: 1, rejected: 1}
  failures: [{section: counted, row: 2, field: "n"}]
- name: a skipped row or unset field is not mapped, so it cannot fail
  connection: |
    sections:
      - name: s
        when: $src.fields.get('sku') != 'old'
        fields:
          - {to: sku, from: sku}
          - {to: half, from: qty, when: not empty($src.val), script: "Integer:parseInt($src.val) / 2"}
  input: "sku,qty\nA1,8\nold,many\nB2,\n"
  output: "sku,half\nA1,4\nB2,\n"
  counters: {inserted: 2, skipped: 1}
- name: a condition that fails rejects its row
  connection: "sections: [{name: s, when: '12 / $src.fields.get(\"n\") > 3'}]"
  input: "n\n2\n0\n6\n"
  output: "n\n2\n"
  counters: {inserted: 1, skipped: 1, rejected: 1}
  failures: [{row: 2, reason: when}]
- name: constants stay as typed
  connection: |
    sections:
      - name: s
        fields:
          - {to: country, value: NO}
          - {to: agent, value: 007}
          - {to: price, value: 1.50}
          - {to: time, value: 12:30}
          - {to: word, value: "null"}
          - {to: nothing, value: null}
  input: "n\n1\n"
  output: "country,agent,price,time,word,nothing\nNO,007,1.50,12:30,null,\n"
- name: an excluded field
  connection: "source: {file: {path: in.csv}, fields: [{name: pin, include: false}]}"
  input: "id,PIN,note\n1,1234,x\n"
  output: "id,note\n1,x\n"
- name: a script comes before the picklist, whatever the order of the keys
  connection: |
    sections:
      - name: s
        fields: [{picklist: {values: {A: first}}, to: kind, from: sku, script: "$src.val.substring(0, 1)"}]
  input: "sku\nA1\n"
  output: "kind\nfirst\n"

- name: a picklist ignores spaces and case, passes blanks and rejects the rest
  connection: |
    sections:
      - name: s
        fields:
          - {to: id, from: id}
          - {to: code, from: land, picklist: {values: {Norway: NO, Österreich: AT, NULL: none, n/a: null}}}
  input: "id,land\n1,Norway\n2, NORWAY \n3,österreich\n4,\n5,Atlantis\n6,NULL\n7,n/a\n"
  output: "id,code\n1,NO\n2,NO\n3,AT\n4,\n6,none\n7,\n"
  failures: [{row: 5, field: code, reason: Atlantis, record: {id: "5", land: Atlantis}}]
- name: a picklist's default, blank entry and exact_case
  connection: |
    sections:
      - name: s
        fields:
          - {to: a, from: unit, picklist: {values: {m: metre}, default: other, exact_case: true}}
          - {to: b, from: unit, picklist: {values: {m: milli, M: mega, "": one}}}
  input: "id,unit\n1,m\n2,M\n3,\n"
  output: "a,b\nmetre,milli\nother,mega\n,one\n"

- name: reject keeps the record and goes on
  connection: "sections: [{name: s, fields: [{to: id, from: id}, {to: n, from: n, type: integer}]}]"
  input: &faulty "id,n\n1,5\n2,five\n3,6\n4,six\n"
  output: "id,n\n1,5\n3,6\n"
  counters: {inserted: 2, rejected: 2}
  failures:
    - {section: s, row: 2, line: 3, field: "n", written: false, record: {id: "2", "n": five}}
    - {row: 4}
- name: continue writes the rest of the row and keeps the failure
  connection: |
    on_error: continue
    sections: [{name: s, fields: [{to: id, from: id}, {to: n, from: n, type: integer}]}]
  input: *faulty
  output: "id,n\n1,5\n2,\n3,6\n4,\n"
  counters: {inserted: 4}
  failures: [{row: 2, field: "n", written: true}, {row: 4}]
- name: continue still rejects a row of the wrong width
  connection: "on_error: continue"
  input: "id,n\n1,5\n2,6,7\n3,8\n"
  output: "id,n\n1,5\n3,8\n"
  failures: [{row: 2, written: false}]
- name: abort stops at the first error and publishes nothing
  connection: |
    on_error: abort
    sections: [{name: s, fields: [{to: id, from: id}, {to: n, from: n, type: integer}]}]
  input: *faulty
  exit: 1
  says: [row 2, five]
  counters: {skipped: 1, rejected: 1}
  failures: [{row: 2}]
