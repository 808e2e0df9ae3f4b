name: "«workflow-name*»"
input_data:
  loan: {schema: schemas/loan.json}
  desk: {type: string}
nodes:
  - {id: scan, edge: {agent: "«edge-agent*»"}, gate: {schema: schemas/scan.json}}
  - {id: fee, decision: tables/fee.dmn.yaml, inputs: [loan]}
  - {id: "«node-id»", expression: '"«expression*»"'}
  - {id: release, decision: tables/release.dmn.yaml, requires_human: true, decided_by: "«decided-by*»"}
