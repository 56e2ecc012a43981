name: retail
vars:
  landing: landing
