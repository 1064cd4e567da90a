# Date transforms and declared dates. test_cases.py describes the keys.

- name: dates are strict, spaces are ignored and blanks pass
  connection: |
    sections:
      - name: s
        fields: [{to: id, from: id}, {to: day, from: day, date: {from: dd/MM/yyyy, to: yyyy-MM-dd}}]
  input: "id,day\n1,29/02/2024\n2,31/04/2024\n3,29/02/2023\n4, 01/12/1999 \n5,\n6,12/13/2024\n7,01/02/2024x\n"
  output: "id,day\n1,2024-02-29\n4,1999-12-01\n5,\n"
  failures: [{row: 2, field: day, reason: 31/04/2024}, {row: 3}, {row: 6}, {row: 7}]
- name: the first pattern that fits wins, then ISO 8601 and month names
  connection: "sections: [{name: s, fields: [{to: d, from: d, date: {from: [dd/MM/yyyy, MM/dd/yyyy]}}]}]"
  input: "d\n01/02/2024\n01/13/2024\n2024-03-04\n5 June 2024\n"
  output: "d\n2024-02-01\n2024-01-13\n2024-03-04\n2024-06-05\n"
- name: a two-digit year is not read as the first century
  connection: "sections: [{name: s, fields: [{to: d, from: d, date: {from: dd/MM/yy}}]}]"
  input: "d\n01/02/49\n01/02/50\n"
  output: "d\n2049-02-01\n1950-02-01\n"
- name: two_digit_year_start
  connection: |
    source: {file: {path: in.csv}, two_digit_year_start: 1930}
    sections: [{name: s, fields: [{to: d, from: d, date: {from: dd/MM/yy}}]}]
  input: "d\n01/02/29\n01/02/49\n"
  output: "d\n2029-02-01\n1949-02-01\n"
- name: zones follow summer time, and an offset in the value wins
  connection: |
    sections:
      - name: s
        fields:
          - to: at
            from: at
            date: {from: dd.MM.yyyy HH:mm, to: yyyy-MM-dd HH:mm XXX, zone: Europe/Berlin, to_zone: UTC}
  input: "at\n15.01.2024 00:30\n15.07.2024 12:00\n2024-07-15T12:00:00-04:00\n"
  output: "at\n2024-01-14 23:30 Z\n2024-07-15 10:00 Z\n2024-07-15 16:00 Z\n"
- name: a time with no zone cannot be moved to another
  connection: "sections: [{name: s, fields: [{to: at, from: at, date: {to_zone: Asia/Tokyo}}]}]"
  input: "at\n2024-01-15T10:00:00\n"
  output: "at\n"
  failures: [{reason: no offset}]
- name: month names follow the source's locale
  connection: |
    source:
      file: {path: in.csv}
      locale: de-DE
      fields: [{name: d, type: date, pattern: d. MMMM yyyy}]
  input: "d\n3. März 2024\n24. Dezember 2023\n"
  output: "d\n2024-03-03\n2023-12-24\n"
- name: a declared date guesses no order and drops no time
  connection: "source: {file: {path: in.csv}, fields: [{name: d, type: date}]}"
  input: "d\n2024-02-01\n01/02/2024\n2024-02-01T10:30:00\n"
  output: "d\n2024-02-01\n"
  failures: [{row: 2, reason: pattern}, {row: 3, reason: datetime}]
- name: a declared datetime keeps its offset and fraction
  connection: "source: {file: {path: in.csv}, fields: [{name: at, type: datetime}]}"
  input: &moments "at\n2024-02-01T10:30:15.123456+05:30\n2024-02-01T10:30:15\n"
  output: *moments
- name: a time that summer time skips is rejected, not moved
  connection: |
    sections:
      - name: s
        fields: [{to: at, from: at, date: {from: dd.MM.yyyy HH:mm, zone: Europe/Berlin}}]
  input: "at\n31.03.2024 01:30\n31.03.2024 02:30\n"
  output: "at\n2024-03-31T01:30:00+01:00\n"
  failures: [{row: 2}]
- name: mm where MM was meant does not turn every month into January
  connection: "sections: [{name: s, fields: [{to: d, from: d, date: {from: dd/mm/yyyy}}]}]"
  input: "d\n15/06/2024\n"
  exit: 2
  says: ["connection.yaml:1", MM]
