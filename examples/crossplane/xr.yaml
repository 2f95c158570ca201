apiVersion: example.com/v1
kind: XWebsite
metadata:
  name: shop
spec:
  region: eu-west-1
