apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onefold
resources:
  - redis.yaml
  - onefold.yaml
  - scaling.yaml
images:
  - name: onefold
    newName: registry.example.com/onefold
    newTag: 0.1.0
configMapGenerator:
  - name: onefold
    literals:
      - ONEFOLD_QUEUE=redis://redis:6379/0
      - ONEFOLD_STORE=s3://your-bucket/onefold
