id: late_fee
name: Late return fee
version: "1"
hit_policy: UNIQUE

inputs:
  - name: days_late
    expression: returned_on - due_on
    type: days
    cites: {clause: "1(2)", quote: "from its due date to the day on which it is returned"}
  - name: item
    type: string
    values: [book, equipment]
    cites: {clause: "2(2)"}
  - name: age_on_loan_day
    type: number
    cites: {clause: "2(3)(a)", quote: "on the day of the loan"}
  # The terms do not say what is reasonable, so neither does the table. A person answers this.
  - name: reasonable_excuse
    type: boolean
    judgement: true
    cites: {clause: "2(3)(b)", quote: "a reasonable excuse"}

outputs:
  - {name: fee, type: number}

rules:
  - id: grace-period
    when: {days_late: "<= 3"}
    then: {fee: 0}
    cites: {clause: "2(1)", quote: "no more than 3 days late"}

  - id: child-book
    when: {days_late: "> 3", item: '"book"', age_on_loan_day: "< 16"}
    then: {fee: 0}
    annotation: The exception is for books only, so a child still pays for equipment
    cites:
      - {clause: "2(2)", quote: "more than 3 days late"}
      - {clause: "2(3)", quote: "no fee is payable"}
      - {clause: "2(3)(a)", quote: "a book borrowed by a member who was under 16"}

  - id: book-excused
    when: {days_late: "> 3", item: '"book"', age_on_loan_day: ">= 16", reasonable_excuse: "true"}
    then: {fee: 0}
    cites:
      - {clause: "2(2)", quote: "more than 3 days late"}
      - {clause: "2(3)(a)", quote: "under 16"}
      - {clause: "2(3)(b)", quote: "the member had a reasonable excuse"}

  - id: book-fee
    when: {days_late: "> 3", item: '"book"', age_on_loan_day: ">= 16", reasonable_excuse: "false"}
    then: {fee: {feel: "min(days_late * 0.25, 10)"}}
    annotation: Every late day counts, the first three included
    cites:
      - {clause: "2(2)", quote: "more than 3 days late"}
      - {clause: "2(2)(a)", quote: "$0.25 for each day that it is late, up to $10"}
      - {clause: "2(3)(a)", quote: "under 16"}

  - id: equipment-excused
    when: {days_late: "> 3", item: '"equipment"', reasonable_excuse: "true"}
    then: {fee: 0}
    cites:
      - {clause: "2(2)", quote: "more than 3 days late"}
      - {clause: "2(3)(b)", quote: "the member had a reasonable excuse"}

  - id: equipment-fee
    when: {days_late: "> 3", item: '"equipment"', reasonable_excuse: "false"}
    then: {fee: {feel: "min(days_late * 2, 60)"}}
    cites:
      - {clause: "2(2)", quote: "more than 3 days late"}
      - {clause: "2(2)(b)", quote: "$2 for each day that it is late, up to $60"}

provenance:
  generated_by: Claude (a language model)
  source: Library lending terms, a made-up example
  unmapped:
    - clause: "1(1)"
      reason: external
      note: The lending desk sets the due date, and this table is given it.
    - clause: "3(1)"
      reason: discretion
      note: Hardship is for the librarian to judge. The table gives the fee before any reduction.
