- name: Returned early
  inputs: {due_on: 2027-03-10, returned_on: 2027-03-01, item: book, age_on_loan_day: 40}
  expect: {fee: 0}
- name: The last day of the grace period
  inputs: {due_on: 2027-03-10, returned_on: 2027-03-13, item: equipment, age_on_loan_day: 40}
  expect: {fee: 0}
- name: On the fourth day, all four days are charged
  inputs: {due_on: 2027-03-10, returned_on: 2027-03-14, item: book, age_on_loan_day: 16, reasonable_excuse: false}
  expect: {fee: 1}
- name: The fee for a book stops at $10
  inputs: {due_on: 2027-03-10, returned_on: 2027-06-10, item: book, age_on_loan_day: 40, reasonable_excuse: false}
  expect: {fee: 10}
- name: A child pays nothing for a book, and nobody need ask why it was late
  inputs: {due_on: 2027-03-10, returned_on: 2027-03-20, item: book, age_on_loan_day: 15}
  expect: {fee: 0}
- name: A child pays for equipment
  inputs: {due_on: 2027-03-10, returned_on: 2027-03-20, item: equipment, age_on_loan_day: 15, reasonable_excuse: false}
  expect: {fee: 20}
- name: The fee for equipment stops at $60
  inputs: {due_on: 2027-03-10, returned_on: 2027-06-10, item: equipment, age_on_loan_day: 40, reasonable_excuse: false}
  expect: {fee: 60}
- name: A reasonable excuse lifts the fee for a book
  inputs: {due_on: 2027-03-10, returned_on: 2027-03-20, item: book, age_on_loan_day: 40, reasonable_excuse: true}
  expect: {fee: 0}
- name: A reasonable excuse lifts the fee for equipment
  inputs: {due_on: 2027-03-10, returned_on: 2027-03-20, item: equipment, age_on_loan_day: 40, reasonable_excuse: true}
  expect: {fee: 0}
- name: Whether an excuse is reasonable is for a person to judge
  inputs: {due_on: 2027-03-10, returned_on: 2027-03-20, item: book, age_on_loan_day: 40}
  expect: {status: awaiting_judgement}
