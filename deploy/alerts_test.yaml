# Run with: promtool test rules deploy/alerts_test.yaml
#
# Each case has the replicas a and b, and expects one alert between them. A series has one value a minute.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: an invocation stays unknown, and is then resolved
    interval: 1m
    input_series:
      - {series: 'anlyond_oldest_unknown_age_seconds{job="anlyond", instance="a", workspace="default", environment="production"}', values: 0+60x20 0}
      - {series: 'anlyond_oldest_unknown_age_seconds{job="anlyond", instance="b", workspace="default", environment="production"}', values: 0+60x20 0}
      - {series: 'anlyond_oldest_unknown_age_seconds{job="anlyond", instance="a", workspace="default", environment="staging"}', values: 0x21}
      - {series: 'anlyond_oldest_unknown_age_seconds{job="anlyond", instance="b", workspace="default", environment="staging"}', values: 0x21}
    alert_rule_test:
      - {eval_time: 15m, alertname: AnlyondInvocationUnknown, exp_alerts: []}
      - eval_time: 16m
        alertname: AnlyondInvocationUnknown
        exp_alerts:
          - exp_labels: {severity: critical, job: anlyond, workspace: default, environment: production}
            exp_annotations:
              summary: An invocation in default/production has been unknown for 16m 0s.
              description: The provider may or may not have acted. Reconcile, replay or resolve it on the console's Unknown page.
      - {eval_time: 21m, alertname: AnlyondInvocationUnknown, exp_alerts: []}

  - name: an approval waits, and is then decided
    interval: 1m
    input_series:
      - {series: 'anlyond_oldest_pending_approval_age_seconds{job="anlyond", instance="a", workspace="default", environment="production"}', values: 0+60x70 0}
      - {series: 'anlyond_oldest_pending_approval_age_seconds{job="anlyond", instance="b", workspace="default", environment="production"}', values: 0+60x70 0}
    alert_rule_test:
      - {eval_time: 60m, alertname: AnlyondApprovalWaiting, exp_alerts: []}
      - eval_time: 61m
        alertname: AnlyondApprovalWaiting
        exp_alerts:
          - exp_labels: {severity: warning, job: anlyond, workspace: default, environment: production}
            exp_annotations:
              summary: An approval in default/production has waited for 1h 1m 0s.
              description: Decide it in the console's inbox, or it will expire.
      - {eval_time: 71m, alertname: AnlyondApprovalWaiting, exp_alerts: []}

  - name: a limit fills, and its period ends
    interval: 1m
    input_series:
      - {series: 'anlyond_limit_used{job="anlyond", instance="a", workspace="default", environment="production", limit="lim_1", unit="emails", period="day"}', values: 79 79 80 80 100 100 0}
      - {series: 'anlyond_limit_used{job="anlyond", instance="b", workspace="default", environment="production", limit="lim_1", unit="emails", period="day"}', values: 79 79 80 80 100 100 0}
      - {series: 'anlyond_limit_amount{job="anlyond", instance="a", workspace="default", environment="production", limit="lim_1", unit="emails", period="day"}', values: 100x6}
      - {series: 'anlyond_limit_amount{job="anlyond", instance="b", workspace="default", environment="production", limit="lim_1", unit="emails", period="day"}', values: 100x6}
    alert_rule_test:
      - {eval_time: 1m, alertname: AnlyondLimitNearlyUsed, exp_alerts: []}
      - {eval_time: 2m, alertname: AnlyondLimitNearlyUsed, exp_alerts: []}
      - eval_time: 3m
        alertname: AnlyondLimitNearlyUsed
        exp_alerts:
          - exp_labels: {severity: warning, job: anlyond, workspace: default, environment: production, limit: lim_1, unit: emails, period: day}
            exp_annotations:
              summary: The limit lim_1 (emails, day) in default/production is 80% used.
              description: Check that the use is wanted, and raise the limit if it is.
      - {eval_time: 3m, alertname: AnlyondLimitUsedUp, exp_alerts: []}
      - {eval_time: 5m, alertname: AnlyondLimitNearlyUsed, exp_alerts: []}
      - eval_time: 5m
        alertname: AnlyondLimitUsedUp
        exp_alerts:
          - exp_labels: {severity: critical, job: anlyond, workspace: default, environment: production, limit: lim_1, unit: emails, period: day}
            exp_annotations:
              summary: The limit lim_1 (emails, day) in default/production is used up.
              description: Invocations that count against it are refused until its period ends or it is raised.
      - {eval_time: 6m, alertname: AnlyondLimitUsedUp, exp_alerts: []}

  - name: a limit that was lowered to 0 is a ban
    interval: 1m
    input_series:
      - {series: 'anlyond_limit_used{job="anlyond", instance="a", workspace="default", environment="production", limit="lim_1", unit="emails", period="day"}', values: 5x5}
      - {series: 'anlyond_limit_used{job="anlyond", instance="b", workspace="default", environment="production", limit="lim_1", unit="emails", period="day"}', values: 5x5}
      - {series: 'anlyond_limit_amount{job="anlyond", instance="a", workspace="default", environment="production", limit="lim_1", unit="emails", period="day"}', values: 0x5}
      - {series: 'anlyond_limit_amount{job="anlyond", instance="b", workspace="default", environment="production", limit="lim_1", unit="emails", period="day"}', values: 0x5}
    alert_rule_test:
      - {eval_time: 5m, alertname: AnlyondLimitNearlyUsed, exp_alerts: []}
      - {eval_time: 5m, alertname: AnlyondLimitUsedUp, exp_alerts: []}

  - name: a subscriber is down, and comes back
    interval: 1m
    input_series:
      - {series: 'anlyond_oldest_webhook_message_age_seconds{job="anlyond", instance="a", workspace="default", environment="production"}', values: 0+60x20 0}
      - {series: 'anlyond_oldest_webhook_message_age_seconds{job="anlyond", instance="b", workspace="default", environment="production"}', values: 0+60x20 0}
    alert_rule_test:
      - {eval_time: 15m, alertname: AnlyondWebhooksBehind, exp_alerts: []}
      - eval_time: 16m
        alertname: AnlyondWebhooksBehind
        exp_alerts:
          - exp_labels: {severity: warning, job: anlyond, workspace: default, environment: production}
            exp_annotations:
              summary: A webhook in default/production has gone undelivered for 16m 0s.
              description: A subscriber is failing or slow. Messages are tried for three days, and then become dead letters.
      - {eval_time: 21m, alertname: AnlyondWebhooksBehind, exp_alerts: []}

  - name: a backlog is not counted once for each replica
    interval: 1m
    input_series:
      - {series: 'anlyond_webhook_backlog_messages{job="anlyond", instance="a", workspace="default", environment="production"}', values: 600x9 1200x9}
      - {series: 'anlyond_webhook_backlog_messages{job="anlyond", instance="b", workspace="default", environment="production"}', values: 600x9 1200x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: AnlyondWebhookBacklog, exp_alerts: []}
      - {eval_time: 14m, alertname: AnlyondWebhookBacklog, exp_alerts: []}
      - eval_time: 15m
        alertname: AnlyondWebhookBacklog
        exp_alerts:
          - exp_labels: {severity: warning, job: anlyond, workspace: default, environment: production}
            exp_annotations:
              summary: 1200 webhooks are waiting in default/production.
              description: Events are raised faster than a subscriber takes them.

  - name: dead letters come, and are dismissed
    interval: 1m
    input_series:
      - {series: 'anlyond_webhook_dead_letters{job="anlyond", instance="a", workspace="default", environment="production"}', values: 0 3 0}
      - {series: 'anlyond_webhook_dead_letters{job="anlyond", instance="b", workspace="default", environment="production"}', values: 0 3 0}
    alert_rule_test:
      - {eval_time: 0m, alertname: AnlyondDeadLetters, exp_alerts: []}
      - eval_time: 1m
        alertname: AnlyondDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, job: anlyond, workspace: default, environment: production}
            exp_annotations:
              summary: 'Dead letters in default/production: 3.'
              description: These webhooks were given up. Redeliver or dismiss them on the console's Webhooks page.
      - {eval_time: 2m, alertname: AnlyondDeadLetters, exp_alerts: []}

  - name: a halt outlasts a replica
    interval: 1m
    input_series:
      - {series: 'anlyond_environment_halted{job="anlyond", instance="a", workspace="default", environment="production"}', values: 0 1x19 0}
      - {series: 'anlyond_environment_halted{job="anlyond", instance="b", workspace="default", environment="production"}', values: 0 1x5 stale}
    alert_rule_test:
      - {eval_time: 15m, alertname: AnlyondEnvironmentHalted, exp_alerts: []}
      - eval_time: 16m
        alertname: AnlyondEnvironmentHalted
        exp_alerts:
          - exp_labels: {severity: warning, job: anlyond, workspace: default, environment: production}
            exp_annotations:
              summary: default/production is halted.
              description: Nothing is sent until an operator resumes it.
      - {eval_time: 21m, alertname: AnlyondEnvironmentHalted, exp_alerts: []}

  - name: a read fails on one replica, and then on both
    interval: 1m
    input_series:
      - {series: 'anlyond_database_read_success{job="anlyond", instance="a", read="unknown"}', values: 0x10}
      - {series: 'anlyond_database_read_success{job="anlyond", instance="b", read="unknown"}', values: 1x4 0x5}
      - {series: 'anlyond_database_read_success{job="anlyond", instance="a", read="limits"}', values: 1x10}
      - {series: 'anlyond_database_read_success{job="anlyond", instance="b", read="limits"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: AnlyondDatabaseUnreadable, exp_alerts: []}
      - {eval_time: 6m, alertname: AnlyondDatabaseUnreadable, exp_alerts: []}
      - eval_time: 7m
        alertname: AnlyondDatabaseUnreadable
        exp_alerts:
          - exp_labels: {severity: critical, job: anlyond, read: unknown}
            exp_annotations:
              summary: No replica of anlyond can read unknown from the database.
              description: The alerts that depend on this read cannot fire. The replicas' logs give the cause.

  - name: one replica goes, and then the other
    interval: 1m
    input_series:
      - {series: 'anlyond_database_read_success{job="anlyond", instance="a", read="unknown"}', values: 1 stale}
      - {series: 'anlyond_database_read_success{job="anlyond", instance="b", read="unknown"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: AnlyondNotScraped, exp_alerts: []}
      - {eval_time: 14m, alertname: AnlyondNotScraped, exp_alerts: []}
      - eval_time: 15m
        alertname: AnlyondNotScraped
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of anlyond is being scraped.
              description: None of its other alerts can fire. Check that it is running, with ANLYON_METRICS_LISTEN set.
