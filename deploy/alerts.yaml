# Prometheus rules for anlyond, described in docs/monitoring.md.
#
# Every replica reads the same values from the database, so the rules take the greatest and never the sum.
# Scrape each database's replicas under a job of their own.
groups:
  - name: anlyond
    rules:
      - alert: AnlyondInvocationUnknown
        expr: max by (job, workspace, environment) (anlyond_oldest_unknown_age_seconds) > 15 * 60
        labels:
          severity: critical
        annotations:
          summary: 'An invocation in {{ $labels.workspace }}/{{ $labels.environment }} has been unknown for {{ $value | humanizeDuration }}.'
          description: The provider may or may not have acted. Reconcile, replay or resolve it on the console's Unknown page.

      - alert: AnlyondApprovalWaiting
        expr: max by (job, workspace, environment) (anlyond_oldest_pending_approval_age_seconds) > 60 * 60
        labels:
          severity: warning
        annotations:
          summary: 'An approval in {{ $labels.workspace }}/{{ $labels.environment }} has waited for {{ $value | humanizeDuration }}.'
          description: Decide it in the console's inbox, or it will expire.

      # A limit of 0 is a ban, and is never reported.
      - alert: AnlyondLimitNearlyUsed
        expr: max by (job, workspace, environment, limit, unit, period) (anlyond_limit_used / (anlyond_limit_amount > 0)) >= 0.8 < 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: 'The limit {{ $labels.limit }} ({{ $labels.unit }}, {{ $labels.period }}) in {{ $labels.workspace }}/{{ $labels.environment }} is {{ $value | humanizePercentage }} used.'
          description: Check that the use is wanted, and raise the limit if it is.

      - alert: AnlyondLimitUsedUp
        expr: max by (job, workspace, environment, limit, unit, period) (anlyond_limit_used / (anlyond_limit_amount > 0)) >= 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: 'The limit {{ $labels.limit }} ({{ $labels.unit }}, {{ $labels.period }}) in {{ $labels.workspace }}/{{ $labels.environment }} is used up.'
          description: Invocations that count against it are refused until its period ends or it is raised.

      - alert: AnlyondWebhooksBehind
        expr: max by (job, workspace, environment) (anlyond_oldest_webhook_message_age_seconds) > 15 * 60
        labels:
          severity: warning
        annotations:
          summary: 'A webhook in {{ $labels.workspace }}/{{ $labels.environment }} has gone undelivered for {{ $value | humanizeDuration }}.'
          description: A subscriber is failing or slow. Messages are tried for three days, and then become dead letters.

      - alert: AnlyondWebhookBacklog
        expr: max by (job, workspace, environment) (anlyond_webhook_backlog_messages) > 1000
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} webhooks are waiting in {{ $labels.workspace }}/{{ $labels.environment }}.'
          description: Events are raised faster than a subscriber takes them.

      - alert: AnlyondDeadLetters
        expr: max by (job, workspace, environment) (anlyond_webhook_dead_letters) > 0
        labels:
          severity: warning
        annotations:
          summary: 'Dead letters in {{ $labels.workspace }}/{{ $labels.environment }}: {{ $value }}.'
          description: These webhooks were given up. Redeliver or dismiss them on the console's Webhooks page.

      - alert: AnlyondEnvironmentHalted
        expr: max by (job, workspace, environment) (anlyond_environment_halted) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.workspace }}/{{ $labels.environment }} is halted.'
          description: Nothing is sent until an operator resumes it.

      - alert: AnlyondDatabaseUnreadable
        expr: max by (job, read) (anlyond_database_read_success) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'No replica of {{ $labels.job }} can read {{ $labels.read }} from the database.'
          description: The alerts that depend on this read cannot fire. The replicas' logs give the cause.

      - alert: AnlyondNotScraped
        expr: absent(anlyond_database_read_success)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of anlyond is being scraped.
          description: None of its other alerts can fire. Check that it is running, with ANLYON_METRICS_LISTEN set.
