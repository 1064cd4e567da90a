# JSON and JSON Lines as sources.

- name: an indented array with a byte-order mark and CRLF
  connection: &json "source: {file: {path: in.json}}"
  files: {in.json: "\uFEFF[\r\n  {\r\n    \"a\": 1\r\n  },\r\n  {\r\n    \"a\": 2\r\n  }\r\n]\r\n"}
  output: &two "a\n1\n2\n"
- name: one object
  connection: *json
  files: {in.json: '{"a": 1}'}
  output: "a\n1\n"
- name: objects one after another, as jq prints them
  connection: *json
  files: {in.json: "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n"}
  output: *two
- name: lines with a byte-order mark, CRLF, blanks and no last line end
  connection: &lines "source: {file: {path: in.jsonl}}"
  files: {in.jsonl: "\uFEFF{\"a\":1}\r\n\r\n  \n{\"a\":2}"}
  output: *two
- name: rows within an envelope
  connection: &envelope "source: {file: {path: in.json, json: {rows: data.items}}}"
  files:
    in.json: '{"meta": {"items": [{"a": "]"}]}, "data": {"items": [{"a": 1}, {"a": 2}], "next": null}}'
  output: *two
- name: rows that lead to one object
  connection: *envelope
  files: {in.json: '{"data": {"items": {"a": 1}}}'}
  output: "a\n1\n"
- name: rows under a key that the producer escaped
  connection: "source: {file: {path: in.json, json: {rows: Aufträge}}}"
  files: {in.json: '{"Auftr\u00e4ge": [{"a": 1}, {"a": 2}]}'}
  output: *two
- name: rows that lead nowhere
  connection: *envelope
  files: {in.json: '{"data": {"results": []}}'}
  exit: 1
  says: [items, results]
- name: an empty list is no fault
  connection: |
    source: {file: {path: in.json}}
    sections: [{name: s, fields: [{to: a, from: a}]}]
  files: {in.json: "[]"}
  output: "a\n"
- name: an empty file
  connection: *json
  files: {in.json: " \n"}
  exit: 1
  says: empty

- name: keys in any order, and late ones
  connection: *lines
  files:
    in.jsonl: |
      {"a": 1, "b": 2}
      {"b": 3, "a": 4}
      {"c": 5}
  output: "a,b,c\n1,2,\n4,3,\n,,5\n"
- name: several files with different keys
  connection: "source: {file: {path: '*.jsonl'}}"
  files: {1.jsonl: '{"a": 1}', 2.jsonl: '{"b": 2, "a": 3}'}
  output: "a,b\n1,\n3,2\n"
- name: objects give dotted names, and an array is one value
  connection: *lines
  files: {in.jsonl: '{"to": {"city": "Oslo", "at": {"lat": 59.90}}, "tags": [1, "x y"]}'}
  output: |
    to.city,to.at.lat,tags
    Oslo,59.90,"[1,""x y""]"
- name: a copy keeps structure, kinds and digits
  connection: &copy |
    source: {file: {path: in.jsonl}}
    target: {file: {path: out.jsonl}}
  files:
    in.jsonl: &rich |
      {"id":123456789012345678901234,"n":{"a":18.0700,"b":-0.0,"c":1E+400},"t":true,"s":"007","z":null,"l":[{"x":1.10}],"e":{}}
  output: {out.jsonl: *rich}
- name: a copy keeps a key that has a dot
  connection: *copy
  files:
    in.jsonl: &dotted |
      {"@odata.etag":"W/1","id":1}
  output: {out.jsonl: *dotted}
- name: a copy of a key that is now a text and now an object
  connection: *copy
  files:
    in.jsonl: &mixed |
      {"a":"x"}
      {"a":{"b":1}}
  output: {out.jsonl: *mixed}
- name: escapes in keys and values
  connection: *lines
  files: {in.jsonl: '{"n\u00e4me": "\u00e9\ud83d\ude00 \/ \\ \"q\"\n"}'}
  output: "näme\n\"é😀 / \\ \"\"q\"\"\n\"\n"
- name: paths, with an escaped dot and a whole object
  connection: |
    source:
      file: {path: in.jsonl}
      fields:
        - {name: city, path: to.city}
        - {name: tag, path: '@odata\.etag'}
        - {name: whole, path: to}
  files: {in.jsonl: '{"to": {"city": "Oslo"}, "@odata.etag": "W", "other": 1}'}
  output: |
    city,tag,whole
    Oslo,W,"{""city"":""Oslo""}"
- name: a script sees text unless a type is declared
  connection: |
    source: {file: {path: in.jsonl}, fields: [{name: b, type: decimal}]}
    sections:
      - name: s
        fields:
          - {to: a, from: a, script: $src.val + 'x'}
          - {to: b, from: b, script: $src.val * 2}
  files: {in.jsonl: '{"a": 1.50, "b": 1.50}'}
  output: "a,b\n1.50x,3.00\n"
- name: a JSON number is not read by the locale
  connection: "source: {file: {path: in.jsonl}, locale: de-DE, fields: [{name: a, type: decimal}]}"
  files: {in.jsonl: "{\"a\": 1.234}\n{\"a\": \"1.234,5\"}\n"}
  output: "a\n1.234\n1234.5\n"
- name: a field that no record has is named
  connection: &mistyped |
    source: {file: {path: in.jsonl}}
    sections: [{name: s, fields: [{to: a, from: a}, {to: b, from: adress}]}]
  files: {in.jsonl: '{"a": 1, "address": 2}'}
  output: "a,b\n1,\n"
  says: [adress, address]
- name: a document with none of the fields is the wrong one
  connection: *mistyped
  files: {in.jsonl: '{"error": "expired"}'}
  exit: 1
  says: no record has

- name: child entities, as a list, one object, null and absent
  connection: |
    source:
      file: {path: in.jsonl}
      entities: [{name: lines, path: cart.lines, fields: [{name: qty, type: integer}]}]
    target: {file: {path: "{section}.csv"}}
    sections:
      - name: order
        fields: [{to: id, from: id}, {to: lines, script: size($src.fields.lines)}]
      - name: line
        entity: lines
        fields: [{to: order, script: $src.parent.id}, {to: qty, from: qty}]
  files:
    in.jsonl: |
      {"cart": {"lines": [{"qty": 1}, {"qty": 2}]}, "id": "A"}
      {"id": "B", "cart": {"lines": {"qty": 3}}}
      {"id": "C", "cart": {"lines": null}}
      {"id": "D"}
  output:
    order.csv: "id,lines\nA,2\nB,1\nC,0\nD,0\n"
    line.csv: "order,qty\nA,1\nA,2\nB,3\n"
- name: a child that no record has is named
  connection: |
    source: {file: {path: in.jsonl}, entities: [{name: items}]}
    sections: [{name: s, entity: items, fields: [{to: n, from: n}]}]
  files: {in.jsonl: '{"id": 1, "lines": [{"n": 1}]}'}
  output: "n\n"
  says: [warning, items]
- name: a list of plain values is a child with the field `value`
  connection: |
    source: {file: {path: in.jsonl}, entities: [{name: tags}]}
    sections: [{name: s, entity: tags, fields: [{to: tag, from: value}]}]
  files: {in.jsonl: '{"id": 1, "tags": ["red", 2]}'}
  output: "tag\nred\n2\n"

- name: a bad line is rejected, and its neighbours are read
  connection: *lines
  files:
    in.jsonl: |
      {"a": 1}
      {"a": 01}
      {"a": NaN}
      {"a": 1,}
      {'a': 1}
      {"a": 1} {"a": 1}
      {"a": 1, "a": 2}
      {"a": "\ud83d"}
      [1]
      {"a": 2}
  output: *two
  failures:
    - {row: 2}
    - {row: 3, reason: NaN}
    - {row: 4}
    - {row: 5}
    - {row: 6}
    - {row: 7, reason: twice}
    - {row: 8}
    - {row: 9, reason: not a JSON object}
- name: an item that is no object is rejected
  connection: *json
  files: {in.json: '[{"a": 1}, null, {"a": 2}]'}
  output: *two
  failures: [{row: 2, reason: not a JSON object}]
- name: a comma after the last item
  connection: *json
  files: {in.json: '[{"a": 1},]'}
  exit: 1
- name: two arrays in one file
  connection: *json
  files: {in.json: "[{\"a\": 1}]\n[{\"a\": 2}]"}
  exit: 1
  says: [line 2, after the JSON]
- name: an error page in place of JSON
  connection: *json
  files: {in.json: "<html><body>502 Bad Gateway</body></html>"}
  exit: 1
  says: no JSON object
