telemetry:
  enabled: false
# A tick of pdq's sensors goes on looking for some seconds, and must not hold up the others.
sensors:
  use_threads: true
  num_workers: 4
