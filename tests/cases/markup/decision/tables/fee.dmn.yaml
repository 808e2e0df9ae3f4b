# «yaml-comment*»
id: fee
name: "«table-name*»"
version: "«table-version*»"
hit_policy: FIRST
inputs:
  - {name: "«input-name»", expression: loan.days, type: number, cites: {clause: "4(1)", quote: "«source-lead»"}}
  - {name: tier, expression: loan.tier, type: string, values: ["«input-value»", plain]}
  - {name: note, expression: loan.note, type: string}
  - {name: plea, type: string, values: ["«judgement-value»", none], judgement: true, cites: {clause: "4(2)"}}
outputs:
  - {name: "«output-name»", type: string}
  - {name: band, type: string, values: ["«output-value»", low]}
rules:
  - id: "«rule-id»"
    when: {"«input-name»": "<= 7", note: '"«condition*»"'}
    then: {"«output-name»": "«outcome*»", band: "«output-value»"}
    annotation: "«annotation*»"
    cites: {clause: "4(1)(a)"}
  - id: "«moved-rule-id*»"
    when: {tier: '"«input-value»"', plea: '"«judgement-value»"'}
    then: {"«output-name»": {feel: '"«formula*»"'}, band: low}
default: {"«output-name»": "«default*»", band: low}
import_notes: [{note: "«import-note»"}]
provenance:
  source: "«provenance-source*»"
  source_doc: "«provenance-document*»"
  unmapped:
    - {clause: "4(2)", reason: discretion, note: "«marker-note*»"}
