# A worker's whole pdq.yaml. It gets every other setting from the launcher.
event_log: ${PDQ_DATABASE}
workers:
  broker: ${PDQ_BROKER}
