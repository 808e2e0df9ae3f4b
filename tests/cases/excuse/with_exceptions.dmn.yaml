# A model-written reading of s 6(4) of the Social Security (Administration) (Reasonable Excuse –
# Participation Payments) Determination 2018 (Cth). The exceptions come first.
id: excuse
name: Drug or alcohol dependency is excluded as an excuse
version: "2"
hit_policy: FIRST
inputs:
  - {name: previous_failure_on, type: date, nullable: true, cites: {clause: "6(4)(a)"}}
  - {name: no_demerit, type: boolean, cites: [{clause: "6(4)(b)"}, {clause: "6(4)(b)(i)"}]}
  - {name: previously_excused, type: boolean, cites: [{clause: "6(4)(b)"}, {clause: "6(4)(b)(ii)"}]}
  - {name: referred, type: boolean, cites: {clause: "6(4)(c)"}}
  - {name: refused, type: boolean, cites: {clause: "6(4)(d)", quote: "refused or failed"}}
  - {name: not_available, type: boolean, judgement: true, cites: {clause: "6(4)(e)"}}
  - {name: unable, type: boolean, judgement: true, cites: {clause: "6(4)(f)"}}
  - {name: did_not_commence, type: boolean, judgement: true, cites: {clause: "6(4)(g)"}}
  - {name: completed_same, type: boolean, cites: {clause: "6(4)(h)(i)"}}
  - {name: completed_similar, type: boolean, judgement: true, cites: {clause: "6(4)(h)(ii)"}}
  - {name: no_further_benefit, type: boolean, judgement: true, cites: {quote: "would not benefit"}}
outputs:
  - {name: excluded, type: boolean}
rules:
  - when: {not_available: true}
    then: {excluded: false}
    cites: [{quote: "unless one of"}, {clause: "6(4)(e)"}]
  - when: {unable: true}
    then: {excluded: false}
    cites: {clause: "6(4)(f)"}
  - when: {did_not_commence: true}
    then: {excluded: false}
    cites: {clause: "6(4)(g)"}
  - when: {completed_same: true, no_further_benefit: true}
    then: {excluded: false}
    cites: {clause: "6(4)(h)"}
  - when: {completed_similar: true, no_further_benefit: true}
    then: {excluded: false}
    cites: {clause: "6(4)(h)"}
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
provenance:
  unmapped:
    - {clause: "6(3)", reason: discretion, note: Turns on what the Secretary is satisfied of}
