# A model-written reading of s 6(4) of the Social Security (Administration) (Reasonable Excuse –
# Participation Payments) Determination 2018 (Cth). It leaves out the exceptions, on purpose.
id: excuse
name: Drug or alcohol dependency is excluded as an excuse
version: "1"
hit_policy: FIRST
inputs:
  - {name: previous_failure_on, type: date, nullable: true, cites: {clause: "6(4)(a)"}}
  - {name: no_demerit, type: boolean, cites: [{clause: "6(4)(b)"}, {clause: "6(4)(b)(i)"}]}
  - {name: previously_excused, type: boolean, cites: [{clause: "6(4)(b)"}, {clause: "6(4)(b)(ii)"}]}
  - {name: referred, type: boolean, cites: {clause: "6(4)(c)"}}
  - {name: refused, type: boolean, cites: {clause: "6(4)(d)", quote: "refused or failed"}}
outputs:
  - {name: excluded, type: boolean}
rules:
  - when:
      previous_failure_on: '>= date("2018-07-01")'
      no_demerit: true
      referred: true
      refused: true
    then: {excluded: true}
    cites: [{clause: "6(4)"}, {clause: "6(4)(b)(i)"}]
  - when:
      previous_failure_on: '>= date("2018-07-01")'
      previously_excused: true
      referred: true
      refused: true
    then: {excluded: true}
    cites: [{clause: "6(4)"}, {clause: "6(4)(b)(ii)"}]
default: {excluded: false}
cites: [{clause: "6(4)"}, {clause: "6(4)(d)"}]
