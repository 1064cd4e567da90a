# XML as a source.

- name: fields are discovered, late ones too
  connection: &xml "source: {file: {path: in.xml}}"
  files:
    in.xml: |
      <?xml version="1.0" encoding="utf-8" standalone="yes"?>
      <!-- export -->
      <Stock>
        <Item sku="007">
          <Price currency="EUR">0.10</Price>
          <Place><Shelf>B</Shelf></Place>
        </Item>
        <Item sku="8"><Note>new</Note></Item>
      </Stock>
  output: "sku,Price.currency,Price,Place.Shelf,Note\n007,EUR,0.10,B,\n8,,,,new\n"
- name: an attribute and an element with one name
  connection: *xml
  files: {in.xml: '<r><i id="1"><id>2</id></i></r>'}
  output: "id,id\n1,2\n"
- name: escapes, CDATA, comments and spaces
  connection: *xml
  files: {in.xml: "<r><i><a> x &amp;&#x20AC;<!-- no --><![CDATA[<&>]]><?p q?>y </a></i></r>"}
  output: "a\n x &€<&>y \n"
- name: a byte-order mark, and a line end before the declaration
  connection: *xml
  files: {in.xml: "\uFEFF\r\n<?xml version=\"1.0\"?>\r\n<r><i a=\"1\"/></r>\r\n"}
  output: "a\n1\n"
- name: empty, nil, absent and repeated
  connection: |
    source: {file: {path: in.xml}}
    target: {file: {path: out.jsonl}}
  files:
    in.xml: |
      <r xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
        <i><a/></i> <i><a xsi:nil="true"/></i> <i/> <i><a>1</a><a>2</a></i>
      </r>
  output:
    out.jsonl: |
      {"a":""}
      {"a":null}
      {"a":null}
      {"a":["1","2"]}
- name: a repeated element is not taken for one number
  connection: "source: {file: {path: in.xml}, fields: [{name: a, path: a, type: integer}]}"
  files: {in.xml: "<r><i><a>1</a><a>2</a></i><i><a>\n 3\n</a></i></r>"}
  output: "a\n3\n"
  failures: [{row: 1}]
- name: paths mind letter case
  connection: "source: {file: {path: in.xml}, fields: [{name: a, path: id}, {name: b, path: ID}]}"
  files: {in.xml: "<r><i><ID>1</ID><id>2</id></i></r>"}
  output: "a,b\n2,1\n"
- name: ancestors, predicates and functions
  connection: |
    source:
      file: {path: in.xml, xml: {rows: //Line}}
      fields:
        - {name: batch, path: ../../@no}
        - {name: buyer, path: ../Buyer}
        - {name: net, path: "Price[@kind='net']"}
        - {name: prices, path: count(Price)}
  files:
    in.xml: |
      <Batch no="9">
        <Order><Buyer>Acme</Buyer><Line><Price kind="gross">12</Price><Price kind="net">10</Price></Line></Order>
        <Order><Line/><Buyer>Bolt</Buyer></Order>
      </Batch>
  output: "batch,buyer,net,prices\n9,Acme,10,2\n9,Bolt,,0\n"
- name: rows within rows
  connection: "source: {file: {path: in.xml, xml: {rows: //part}}, fields: [{name: id, path: '@id'}]}"
  files: {in.xml: '<part id="1"><part id="2"><part id="3"/></part><part id="4"/></part>'}
  output: "id\n1\n2\n3\n4\n"

- name: namespaces match whatever their prefixes
  connection: |
    source:
      file: {path: in.xml, xml: {rows: //p:Item, namespaces: {p: "urn:goods", q: "urn:codes"}}}
      fields: [{name: code, path: "q:Id"}, {name: kind, path: "q:Id/@q:kind"}]
  files:
    in.xml: &soap |
      <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>
        <Item xmlns="urn:goods" xmlns:p="urn:codes"><Id>no</Id><p:Id p:kind="ean">1</p:Id></Item>
        <g:Item xmlns:g="urn:goods"><Id xmlns="urn:codes">2</Id></g:Item>
      </s:Body></s:Envelope>
  output: "code,kind\n1,ean\n2,\n"
- name: rows that miss a default namespace
  connection: "source: {file: {path: in.xml, xml: {rows: //Item}}}"
  files: {in.xml: *soap}
  exit: 1
  says: [selects nothing, "urn:goods"]
- name: discovery needs no namespaces
  connection: *xml
  files: {in.xml: '<r xmlns="urn:a" xmlns:b="urn:b"><i><b:id>1</b:id><n>2</n></i></r>'}
  output: "id,n\n1,2\n"
- name: a prefix that is not registered
  connection: "source: {file: {path: in.xml}, fields: [{name: a, path: 'p:a'}]}"
  command: check
  exit: 2
  says: namespaces
- name: a broken XPath
  connection: "source: {file: {path: in.xml, xml: {rows: '//a['}}}"
  command: check
  exit: 2
  says: not an XPath
- name: no rows is no fault
  connection: "source: {file: {path: in.xml, xml: {rows: //i}}, fields: [{name: a, path: a}]}"
  files: {in.xml: "<r/>"}
  output: "a\n"

- name: child entities
  connection: |
    source:
      file: {path: in.xml}
      entities: [{name: lines, path: Lines/Line}]
    target: {file: {path: "{section}.csv"}}
    sections:
      - name: order
        fields: [{to: id, from: id}, {to: lines, script: size($src.fields.lines)}]
      - name: line
        entity: lines
        fields: [{to: order, script: $src.parent.id}, {to: sku, from: sku}, {to: qty, from: Qty}]
  files:
    in.xml: |
      <Orders>
        <Order id="A"><Lines><Line sku="x"><Qty>1</Qty></Line><Line sku="y"/></Lines></Order>
        <Order id="B"><Lines/></Order>
      </Orders>
  output:
    order.csv: "id,lines\nA,2\nB,0\n"
    line.csv: "order,sku,qty\nA,x,1\nA,y,\n"
- name: a child that no record has is named
  connection: |
    source: {file: {path: in.xml}, entities: [{name: lines, path: Line}]}
    sections: [{name: s, entity: lines, fields: [{to: n, from: n}]}]
  files: {in.xml: '<r xmlns="urn:a"><o id="1"><Line n="1"/></o></r>'}
  output: "n\n"
  says: [warning, lines]

- name: a bare ampersand
  connection: *xml
  files: {in.xml: "<r>\n<i a='1'/>\n<i><a>B & C</a></i>\n</r>"}
  exit: 1
  says: [line 3, not well-formed]
- name: two documents in one file
  connection: *xml
  files: {in.xml: "<r><i a='1'/></r><r><i a='2'/></r>"}
  exit: 1
  says: not well-formed
- name: an HTML entity
  connection: *xml
  files: {in.xml: "<r><i><a>1&nbsp;2</a></i></r>"}
  exit: 1
  says: nbsp
