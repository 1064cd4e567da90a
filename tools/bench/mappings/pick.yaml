sections:
  - name: row
    fields:
      - {to: id, from: c0}
      - {to: part, from: c21}
      - {to: amount, from: c50}
      - {to: owner, from: c75}
      - {to: reference, from: c96}
