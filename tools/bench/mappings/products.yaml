sections:
  - name: product
    fields:
      - to: maker
        from: Barcode
        script: $src.val.substring(3, 8)
      - {to: title, from: Title, script: $src.val.trim()}
      - to: hotline
        from: Hotline
        script: $src.val.replaceAll('[^0-9]+', '')
      - {to: shelf, from: Shelf, script: $src.val.toUpperCase()}
      - {to: gross, from: Net, script: $src.val * 1.19B + 4.95B}
      - to: keywords
        from: Keywords
        script: $src.val.replaceAll(' +', ';')
