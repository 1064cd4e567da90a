- {to: number, from: Contact No}
- {to: email, from: Email, script: $src.val.toLowerCase()}
- {to: given_name, from: Given Name}
- {to: family_name, from: Family Name}
- {to: phone, from: Phone}
- to: country
  from: Country
  picklist: {values: {France: FR, Germany: DE, Japan: JP, Norway: NO}, default: ZZ}
- {to: born, from: Birth Date, date: {from: dd/MM/yyyy, to: yyyy-MM-dd}}
- {to: score, from: Score}
- {to: balance, from: Balance}
