load_from:
  - python_module: riskassets.definitions
