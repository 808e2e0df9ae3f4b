- name: "«rules-test-name*»"
  function: MAY_MERGE
  inputs: {branch: "«rules-test-input»"}
  expect: {"«result-key»": "«result*»", branch: "«rules-test-input»"}
