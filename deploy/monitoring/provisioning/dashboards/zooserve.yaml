apiVersion: 1
providers:
  - name: zooserve
    options:
      path: /etc/grafana/dashboards
