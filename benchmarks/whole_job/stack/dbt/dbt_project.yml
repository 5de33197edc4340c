name: stack
config-version: 2
profile: stack

flags:
  send_anonymous_usage_stats: false

models:
  stack:
    intermediate:
      +materialized: ephemeral
    marts:
      +materialized: table
