version: 5
hierarchy:
  - name: Environment
    path: environments/%{facts.environment}.yaml
  - name: Common
    path: common.yaml
