# Gauges describe the shared database, so they take the maximum over replicas. Counters take the sum.
groups:
  - name: lakesync
    rules:
      - alert: LakesyncDown
        expr: absent(lakesync_build_info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No lakesync replica can be scraped.
          description: Pipelines that wait on it will fail. Check the service, and the scraper's key.

      - alert: LakesyncDatabaseDown
        expr: min by (job) (lakesync_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A lakesync replica cannot read its database.
          description: It accepts no jobs. Run lakesync doctor.

      - alert: LakesyncCannotSignIn
        expr: >-
          sum by (job) (increase(lakesync_job_failures_total{code="credential_rejected"}[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Entra or Fabric refuses lakesync's credential.
          description: A secret or certificate may have expired. Run lakesync doctor.

      - alert: LakesyncEndpointsFailing
        expr: max by (job) (lakesync_endpoints{health="failing"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: SQL endpoints are failing to sync.
          description: lakesync status names them, each with its cause and fix.

      - alert: LakesyncEndpointsLate
        expr: max by (job) (lakesync_endpoints{health="late"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A change has waited longer than its watch's max_lag_seconds.
          description: Readers may get old data. lakesync status names the endpoints.

      # For a limit that is the same for all watches.
      - alert: LakesyncLagOverAnHour
        expr: max by (job) (lakesync_lag_seconds) > 3600
        labels: {severity: critical}
        annotations:
          summary: A watched endpoint may be more than an hour behind.
          description: The status page has its tables, and what the watch's last job waits for.

      - alert: LakesyncWatchCannotLook
        expr: max by (job) (lakesync_watches_cannot_look) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A watch cannot see all that it covers.
          description: Lag there goes unnoticed. GET /watches gives the cause and the fix.

      # Without the failures that a caller's misspelt name gives, or that health already covers.
      - alert: LakesyncJobsFailing
        expr: >-
          sum by (job) (increase(lakesync_job_failures_total{
            code!~".*_not_found|ambiguous_name|forbidden|too_large|tables_failed|endpoint_unavailable"}[30m]))
          / sum by (job) (increase(lakesync_jobs_ended_total[30m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than a fifth of syncs are failing.
          description: The status page has each job's cause and hint.

      - alert: LakesyncTablesFailing
        expr: max by (job) (lakesync_tables_failing) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Tables have been failing to sync for an hour.
          description: Their readers get old data. The status page names them.

      - alert: LakesyncQueueStuck
        expr: max by (job) (lakesync_queue_oldest_wait_seconds) > 600
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A job is ten minutes old and still waits for a refresh.
          description: Its endpoint is locked or slow, or LAKESYNC_WORKSPACE_CONCURRENCY is too low.

      - alert: LakesyncWorkersBehind
        expr: max by (job) (lakesync_work_overdue_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Due work is not being picked up.
          description: Check /readyz, as the disk may be full. If it is ready, raise LAKESYNC_WORKERS.

      - alert: LakesyncThrottled
        expr: sum by (job) (increase(lakesync_throttled_total[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Fabric keeps throttling lakesync.
          description: If other tools share its identity, lower LAKESYNC_QUOTA_PER_MINUTE.

      - alert: LakesyncCallbackAbandoned
        expr: sum by (job) (increase(lakesync_callback_attempts_total{status="abandoned"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A callback was given up.
          description: The log line "callback tried" has the job and the host.

      - alert: LakesyncAlertUndelivered
        expr: max by (job) (lakesync_alerts_undelivered) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A destination in LAKESYNC_NOTIFY does not take its message.
          description: The log line "alert tried" has the entry and its answer.

      - alert: LakesyncAlertAbandoned
        expr: sum by (job) (increase(lakesync_alert_attempts_total{status="abandoned"}[75m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A message to a destination in LAKESYNC_NOTIFY was given up.
          description: Check its URL with lakesync doctor --test-alert.
