- name: "«test-name*»"
  inputs: {loan: {days: 9, tier: plain, note: "«test-input»"}, desk: "«desk»", scan: {}}
  expect: {status: awaiting_judgement}
