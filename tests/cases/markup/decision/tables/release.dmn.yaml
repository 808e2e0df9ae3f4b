id: "«table-id»"
hit_policy: UNIQUE
inputs: [{name: desk, type: string}]
outputs: [{name: release, type: string}]
rules:
  - {when: {desk: '"«desk»"'}, then: {release: "«recommendation*»"}}
