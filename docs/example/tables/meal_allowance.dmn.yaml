id: meal_allowance
name: Meal allowance for a day trip
hit_policy: UNIQUE
inputs:
  - {name: trip_hours, type: number, cites: {clause: "3(1)"}}
outputs:
  - {name: allowance, type: number}
rules:
  - when: {trip_hours: "< 5"}
    then: {allowance: 0}
    cites: {clause: "3(1)(a)", quote: less than 5 hours}
  - when: {trip_hours: "[5..10)"}
    then: {allowance: 18}
    cites: {clause: "3(1)(b)"}
  - when: {trip_hours: ">= 10"}
    then: {allowance: 32.50}
    cites: {clause: "3(1)(c)"}
provenance:
  unmapped:
    - {clause: "3(2)", reason: discretion, note: A higher amount is a manager's choice}
