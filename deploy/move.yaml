# For `pdq move`, with compose.yaml. Put in your bucket's name.
event_log: ${PDQ_DATABASE}
object_store: s3://YOUR-BUCKET/objects
warehouse:
  type: postgres
  host: postgres
  database: pdq
  user: pdq
  password: ${POSTGRES_PASSWORD}
workers:
  broker: ${PDQ_BROKER}
