sources:
  - name: harbour
    schema: "{{ target.schema }}"
    tables:
      - name: crossings
