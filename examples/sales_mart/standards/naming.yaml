standards:
  glossary:
    Identifier: id
  max_length: 30
  names:
    dimensions: dim_*
    facts: fact_*
    surrogate_keys: "*_sk"
