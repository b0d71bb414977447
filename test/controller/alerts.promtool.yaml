# Run by alerts.test.ts. ALERTS shows every alert, so each case also proves that no other fires.
rule_files: [../../monitoring/alerts.yaml]
tests:
  - name: a rollback fires once, across its reasons and a change of leader
    interval: 1m
    input_series:
      - { series: 'keelson_leader{pod="b"}', values: 1+0x30 }
      - {
          series: 'keelson_fleet_reason{pod="a",fleet_namespace="team",fleet="shop",reason="RollingBack"}',
          values: 1+0x3,
        }
      - {
          series: 'keelson_fleet_reason{pod="b",fleet_namespace="team",fleet="shop",reason="RolledBack"}',
          values: _ _ _ 1+0x27,
        }
      - {
          series: 'keelson_fleet_state{pod="b",fleet_namespace="team",fleet="shop",state="Error"}',
          values: 1+0x30,
        }
    alert_rule_test:
      - eval_time: 3m
        alertname: KeelsonFleetHalted
        exp_alerts:
          - exp_labels: { severity: warning, fleet_namespace: team, fleet: shop }
            exp_annotations:
              summary: The rollout of Fleet team/shop has halted or was rolled back
              description: "For the cause: keelson fleet status shop -n team"
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="KeelsonFleetHalted"}', value: 1 }]

  - name: a healthy controller with a standby, a freeze and a short outage fires nothing
    interval: 1m
    input_series:
      - { series: 'keelson_leader{pod="a"}', values: 1+0x60 }
      - { series: 'keelson_leader{pod="b"}', values: 0+0x60 }
      - {
          series: 'keelson_fleet_reason{fleet_namespace="team",fleet="shop",reason="Frozen"}',
          values: 1+0x60,
        }
      - {
          series: 'keelson_fleet_state{fleet_namespace="team",fleet="shop",state="Error"}',
          values: 0+0x60,
        }
      - {
          series: 'keelson_fleet_clusters{fleet_namespace="team",fleet="shop",state="failed"}',
          values: 0+0x60,
        }
      - {
          series: 'keelson_fleet_clusters{fleet_namespace="team",fleet="shop",state="unreachable"}',
          values: 0+0x50 2+0x9,
        }
      - { series: 'keelson_manifests{state="Error"}', values: 0+0x50 2+0x9 }
      - { series: keelson_manifests_queued, values: 0+0x50 9+0x9 }
      - { series: 'keelson_notifications_total{outcome="sent"}', values: 0+1x60 }
      - { series: 'keelson_notifications_total{outcome="failed"}', values: 3+0x60 }
    promql_expr_test: [{ expr: *firing, eval_time: 60m, exp_samples: [] }]

  - name: each lasting fault fires its alert
    interval: 1m
    input_series:
      - { series: keelson_leader, values: 0+0x40 }
      - {
          series: 'keelson_fleet_state{fleet_namespace="team",fleet="shop",state="Error"}',
          values: 1+0x40,
        }
      - {
          series: 'keelson_fleet_reason{fleet_namespace="team",fleet="shop",reason="ClustersFailed"}',
          values: 1+0x40,
        }
      - {
          series: 'keelson_fleet_clusters{fleet_namespace="team",fleet="shop",state="failed"}',
          values: 3+0x40,
        }
      - {
          series: 'keelson_fleet_clusters{fleet_namespace="team",fleet="shop",state="unreachable"}',
          values: 1+0x40,
        }
      - { series: 'keelson_manifests{state="Error"}', values: 4+0x40 }
      - { series: keelson_manifests_queued, values: 7+0x40 }
      - { series: 'keelson_notifications_total{outcome="dropped"}', values: 0+0x30 1+0x9 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="KeelsonNoLeader"}', value: 1 }
          - { labels: '{alertname="KeelsonFleetFailing"}', value: 1 }
          - { labels: '{alertname="KeelsonFleetClustersFailed"}', value: 1 }
          - { labels: '{alertname="KeelsonFleetClustersUnreachable"}', value: 1 }
          - { labels: '{alertname="KeelsonManifestsFailing"}', value: 1 }
          - { labels: '{alertname="KeelsonControllerBehind"}', value: 1 }
          - { labels: '{alertname="KeelsonNotificationsFailing"}', value: 1 }

  - name: of a Fleet's waits only an approval fires, after a day, and so does a missing scrape
    interval: 5m
    input_series:
      - {
          series: 'keelson_fleet_reason{fleet_namespace="team",fleet="shop",reason="AwaitingApproval"}',
          values: 1+0x300,
        }
      - {
          series: 'keelson_fleet_reason{fleet_namespace="team",fleet="a",reason="Frozen"}',
          values: 1+0x300,
        }
      - {
          series: 'keelson_fleet_reason{fleet_namespace="team",fleet="b",reason="OutsideWindow"}',
          values: 1+0x300,
        }
      - {
          series: 'keelson_fleet_reason{fleet_namespace="team",fleet="c",reason="Suspended"}',
          values: 1+0x300,
        }
      - {
          series: 'keelson_fleet_state{fleet_namespace="team",fleet="shop",state="Processing"}',
          values: 1+0x300,
        }
      - {
          series: 'keelson_fleet_clusters{fleet_namespace="team",fleet="shop",state="waiting"}',
          values: 9+0x300,
        }
    promql_expr_test:
      - expr: *firing
        eval_time: 23h
        exp_samples: [{ labels: '{alertname="KeelsonNoLeader"}', value: 1 }]
      - expr: *firing
        eval_time: 25h
        exp_samples:
          - { labels: '{alertname="KeelsonNoLeader"}', value: 1 }
          - { labels: '{alertname="KeelsonFleetAwaitingApproval"}', value: 1 }
