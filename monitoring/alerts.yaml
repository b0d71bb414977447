# Prometheus alert rules for Keelson's controller. Each aggregates the Pod's labels away, so that a
# change of leader starts no second alert.
groups:
  - name: keelson
    rules:
      - alert: KeelsonNoLeader
        expr: absent(keelson_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Keelson controller is reconciling
          description: Nothing is rolled out or repaired. Check the controller's Pods, and that they are scraped.

      - alert: KeelsonFleetHalted
        expr: max by (fleet_namespace, fleet) (keelson_fleet_reason{reason=~"Halted|RollingBack|RolledBack"})
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "The rollout of Fleet {{ $labels.fleet_namespace }}/{{ $labels.fleet }} has halted or was rolled back"
          description: "For the cause: keelson fleet status {{ $labels.fleet }} -n {{ $labels.fleet_namespace }}"

      - alert: KeelsonFleetFailing
        expr: >-
          max by (fleet_namespace, fleet) (keelson_fleet_state{state="Error"}) == 1
          unless on (fleet_namespace, fleet) keelson_fleet_reason{reason=~"Halted|RollingBack|RolledBack"}
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Fleet {{ $labels.fleet_namespace }}/{{ $labels.fleet }} is in the state Error"
          description: "For the cause: keelson fleet status {{ $labels.fleet }} -n {{ $labels.fleet_namespace }}"

      - alert: KeelsonFleetClustersFailed
        expr: max by (fleet_namespace, fleet) (keelson_fleet_clusters{state="failed"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Fleet {{ $labels.fleet_namespace }}/{{ $labels.fleet }} has failed on {{ $value }} of its clusters"
          description: "To see which: keelson fleet status {{ $labels.fleet }} -n {{ $labels.fleet_namespace }}"

      - alert: KeelsonFleetClustersUnreachable
        expr: max by (fleet_namespace, fleet) (keelson_fleet_clusters{state="unreachable"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Fleet {{ $labels.fleet_namespace }}/{{ $labels.fleet }} cannot reach {{ $value }} of its clusters"
          description: "To see which: keelson fleet status {{ $labels.fleet }} -n {{ $labels.fleet_namespace }}"

      - alert: KeelsonFleetAwaitingApproval
        expr: max by (fleet_namespace, fleet) (keelson_fleet_reason{reason="AwaitingApproval"})
        for: 1d
        labels: { severity: info }
        annotations:
          summary: "Fleet {{ $labels.fleet_namespace }}/{{ $labels.fleet }} has awaited approval for a day"
          description: "To approve it: keelson fleet promote {{ $labels.fleet }} -n {{ $labels.fleet_namespace }}"

      - alert: KeelsonManifestsFailing
        expr: sum(keelson_manifests{state="Error"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Manifests in the state Error: {{ $value }}"
          description: "To see which: kubectl get manifests --all-namespaces"

      - alert: KeelsonControllerBehind
        expr: max(keelson_manifests_queued) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Manifests keep waiting for a worker
          description: Raise --concurrency, give the controller more processor time, or add shards.

      - alert: KeelsonNotificationsFailing
        expr: sum(increase(keelson_notifications_total{outcome!="sent"}[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Notifications could not be sent
          description: "For the cause: kubectl get events --all-namespaces --field-selector reason=NotificationFailed"
