name: decide
description: "«composition-description*»"
chain: look weigh
access:
  - {gate: scout/0/confirm, basis: system_state, note: "«access-note*»"}
boundary:
  - {gate: judge/2/verdict, mark: UserSupplies, domain: "«boundary-domain*»"}
overrides:
  - {gate: scout/1/sift, disposition: PRESENT, rationale: "«override-rationale*»"}
scopes_differ:
  - {source: scout, target: judge, note: "«scopes-note*»"}
