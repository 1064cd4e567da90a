sections:
  - name: order
    when: $src.fields.get('Stage') != 'cancelled'
    fields:
      - {to: number, from: Order}
      - {to: placed, from: Placed, date: {from: MM/dd/yyyy, to: yyyy-MM-dd}}
      - to: due
        from: Placed
        script: LocalDate:parse($src.val, DateTimeFormatter:ofPattern('MM/dd/yyyy')).plusDays(30).toString()
      - to: buyer
        script: $src.fields.get('Family Name') + ', ' + $src.fields.get('Given Name')
      - {to: contact, from: Contact, script: $src.val.toLowerCase()}
      - to: article
        from: Article
        script: $src.val.replace('-', '/')
      - to: total_cents
        script: Integer:parseInt($src.fields.get('Quantity')) * Integer:parseInt($src.fields.get('Unit Cents'))
      - to: freight
        from: Quantity
        script: "Integer:parseInt($src.val) > 24 ? 'pallet' : 'parcel'"
      - to: channel
        from: Channel
        picklist:
          values: {Web shop: WEB, Telephone: TEL, Marketplace: MKT, Field sales: REP}
          default: OTHER
      - {to: comment, from: Comment}
