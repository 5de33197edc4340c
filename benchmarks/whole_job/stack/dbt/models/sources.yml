sources:
  - name: worked
    schema: main
    tables:
      - name: ruled
      - name: links
      - name: predictions
