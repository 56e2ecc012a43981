domains:
  money:
    type: decimal(18,2)
    check: value >= 0
