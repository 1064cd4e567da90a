<?xml version="1.0" encoding="UTF-8"?>
<Invoice xmlns="urn:example:invoices" no="2024-017">
  <Issued>2024-02-29</Issued>
  <Buyer><Name>Bolts &amp; Nuts</Name></Buyer>
  <Line sku="007"><Quantity>3</Quantity><Price>0.10</Price></Line>
  <Line sku="012"><Quantity>2</Quantity><Price>18.05</Price></Line>
</Invoice>
