sections:
  - name: review
    fields:
      - {to: id, from: Review}
      - {to: author, from: Author, script: $src.val.toUpperCase()}
      - to: airport
        from: City
        picklist:
          values: {東京: HND, Москва: SVO, Αθήνα: ATH, 서울: ICN}
          default: none
      - to: teaser
        from: Subject
        script: $src.val.substring(0, 6) + '…'
      - {to: length, from: Body, script: $src.val.length()}
      - to: body
        from: Body
        script: $src.val.replace('заказ', 'покупка')
