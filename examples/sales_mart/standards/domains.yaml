domains:
  identifier:
    type: string
  person_name:
    type: string
    tags: [pii]
  money:
    type: decimal(18,2)
    check: value >= 0
