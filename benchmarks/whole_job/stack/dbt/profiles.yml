stack:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('STACK_WAREHOUSE') }}"
      threads: 2
