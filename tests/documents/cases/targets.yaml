# Nested JSON and XML as targets, and groups of flat rows.

- name: XML by default, with escapes and encoded names
  connection: &xml "target: {file: {path: out.xml}}"
  input: "Order No,2024\n\"<a & \"\"b\"\">\",\n"
  output:
    out.xml: |
      <?xml version="1.0" encoding="UTF-8"?>
      <rows>
      <row><Order_x0020_No>&lt;a &amp; &quot;b&quot;&gt;</Order_x0020_No><_x0032_024></_x0032_024></row>
      </rows>
- name: XML with attributes, nesting and lists
  connection: |
    source: {file: {path: in.csv}, group: {by: [order], as: lines}}
    target: {file: {path: out.xml, xml: {root: Orders, row: Order}}}
    sections:
      - name: s
        fields:
          - {to: Buyer, from: buyer}
          - {to: Buyer.@kind, value: firm}
          - {to: "@no", from: order}
          - {to: Note.Text, value: null}
          - {to: Lines.Line, each: lines, fields: [{to: "@sku", from: sku}, {to: Qty, from: qty}]}
  input: &lines "order,buyer,sku,qty\n7,Acme,A,1\n8,Bolt,B,2\n 7 ,Other,C,3\n"
  output:
    out.xml: |
      <?xml version="1.0" encoding="UTF-8"?>
      <Orders>
      <Order no="7"><Buyer kind="firm">Acme</Buyer><Lines><Line sku="A"><Qty>1</Qty></Line><Line sku="C"><Qty>3</Qty></Line></Lines></Order>
      <Order no="8"><Buyer kind="firm">Bolt</Buyer><Lines><Line sku="B"><Qty>2</Qty></Line></Lines></Order>
      </Orders>
- name: a character that XML cannot hold rejects its record
  connection: *xml
  input: "a\nx\x01\n"
  output: {out.xml: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rows>\n</rows>\n"}
  failures: [{row: 1, field: a}]
- name: the same within a list
  connection: |
    source: {file: {path: in.csv}, group: {by: [k], as: all}}
    target: {file: {path: out.xml}}
    sections: [{name: s, fields: [{to: i, each: all, fields: [{to: a, from: a}]}]}]
  input: "k,a\n1,x\n1,x\x01\n"
  output: {out.xml: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rows>\n</rows>\n"}
  failures: [{row: 1}]

- name: JSON with objects and lists
  connection: &nested |
    source: {file: {path: in.csv}, group: {by: [order], as: lines}}
    target: {file: {path: out.jsonl}}
    sections:
      - name: s
        fields:
          - {to: buyer.name, from: buyer}
          - {to: 'v1\.no', from: order}
          - {to: buyer.vat, value: null}
          - {to: items, each: lines, fields: [{to: is.sku, from: sku}, {to: qty, from: qty, type: integer}]}
  input: *lines
  output:
    out.jsonl: |
      {"buyer":{"name":"Acme","vat":null},"v1.no":"7","items":[{"is":{"sku":"A"},"qty":1},{"is":{"sku":"C"},"qty":3}]}
      {"buyer":{"name":"Bolt","vat":null},"v1.no":"8","items":[{"is":{"sku":"B"},"qty":2}]}
  counters: {inserted: 2}
- name: one bad child rejects its parent
  connection: *nested
  input: "order,buyer,sku,qty\n7,Acme,A,1\n7,Acme,B,many\n8,Bolt,C,2\n"
  output:
    out.jsonl: |
      {"buyer":{"name":"Bolt","vat":null},"v1.no":"8","items":[{"is":{"sku":"C"},"qty":2}]}
  failures: [{row: 1, reason: many}]
- name: no children make an empty list
  connection: |
    source: {file: {path: in.json}, entities: [{name: lines}]}
    target: {file: {path: out.jsonl}}
    sections:
      - name: s
        fields: [{to: l, each: lines, fields: [{to: n, from: n}, {to: of, script: $src.parent.id}]}]
  files: {in.json: '[{"id": "A", "lines": []}, {"id": "B", "lines": [{"n": 1.0}]}]'}
  output:
    out.jsonl: |
      {"l":[]}
      {"l":[{"n":1.0,"of":"B"}]}
- name: a copied column with a dot stays one key
  connection: "target: {file: {path: out.jsonl}}"
  input: "No.,No,Amt. due\n1,2,3\n"
  output:
    out.jsonl: |
      {"No.":"1","No":"2","Amt. due":"3"}
- name: a field within another
  connection: |
    target: {file: {path: out.json}}
    sections: [{name: s, fields: [{to: a, from: a}, {to: a.b, from: a}]}]
  input: "a\n1\n"
  exit: 1
  says: clashes
- name: a list of an unknown entity
  connection: |
    target: {file: {path: out.json}}
    sections: [{name: s, fields: [{to: a, each: lines, fields: [{to: a, from: a}]}]}]
  input: "a\n1\n"
  exit: 2
  says: lines

- name: groups by two fields, into two files
  connection: |
    source: {file: {path: in.csv}, group: {by: [a, b], as: rows}}
    target: {file: {path: "{section}.csv"}}
    sections:
      - {name: parent, fields: [{to: first, from: n}, {to: rows, script: size($src.fields.rows)}]}
      - {name: child, entity: rows, fields: [{to: n, from: n}]}
  input: "a,b,n\nx,yz,1\nxy,z,2\nx,,3\nx,yz,4\n"
  output:
    parent.csv: "first,rows\n1,2\n2,1\n3,1\n"
    child.csv: "n\n1\n4\n2\n3\n"
- name: a declared type applies to a group's rows
  connection: |
    source:
      file: {path: in.csv}
      locale: de-DE
      fields: [{name: n, type: decimal}]
      group: {by: [k], as: all}
    target: {file: {path: out.jsonl}}
    sections: [{name: s, fields: [{to: l, each: all, fields: [{to: n, from: n}]}]}]
  input: "k;n\n1;1,50\n1;1.000,5\n"
  output:
    out.jsonl: |
      {"l":[{"n":1.50},{"n":1000.5}]}
- name: a row with a blank key has no group
  connection: *nested
  input: "order,buyer,sku,qty\n7,Acme,A,1\n,,B,2\n"
  exit: 1
  says: [line 3, blank]
- name: nor has a malformed row
  connection: *nested
  input: "order,buyer,sku,qty\n7,Acme,A,1\n7,Acme\n"
  exit: 1
  says: [line 3, group is unknown]
- name: no rows make no groups
  connection: *nested
  input: "order,buyer,sku,qty\n"
  output: {out.jsonl: ""}
