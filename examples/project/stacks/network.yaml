Resources:
  Network:
    Type: Kombustion::Network::Vpc

Outputs:
  VpcId:
    Value: !Ref Network
  SubnetId:
    Value: !Ref NetworkPrivateSubnet1
