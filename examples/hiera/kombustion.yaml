Name: Network
Environments:
  staging:
    Region: eu-west-1
  production:
    Region: eu-central-1
