global:
  scrape_interval: 5s

scrape_configs:
  - job_name: zooserve
    authorization:
      credentials_file: /keys/api/key
    static_configs:
      - targets: ["gateway:8501"]
