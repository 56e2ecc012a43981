dimensions:
  dim_date:
    description: One row per day; the fiscal year starts in April
    calendar: {from: 2025-01-01, to: 2027-12-31, fiscal_year_starts: 4}
    roles: [order_date, ship_date]
    reserved_members: {Not yet: -2}
  dim_time:
    description: One row per minute of the day
    time_of_day: minute
