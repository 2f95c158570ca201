# In this folder: kombustion generate network.yaml -e production --stdout
Description: A VPC with one subnet for each zone in the environment's data

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: !Call [lookup, cidr, String]
      Tags: !Call
        - map
        - !Call [lookup, tags, "Hash[String, String]"]
        - !Block
          Params: [key, value]
          Body: { Key: !Var key, Value: !Var value }

  <<: !Call
    - map
    - !Call [lookup, zones, "Array[String, 1]"]
    - !Block
      Params: [index, zone]
      Body:
        Subnet${index}:
          Type: AWS::EC2::Subnet
          Properties:
            VpcId: !Ref Vpc
            AvailabilityZone: !Var zone
            CidrBlock: !Call [cidrsubnet, !Call [lookup, cidr], 4, !Var index]

Outputs:
  VpcId:
    Value: !Ref Vpc
