# In this folder: kombustion generate network.yaml -e production --stdout
Description: A VPC with a subnet in as many zones as the environment's data asks for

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
    - !Call [lookup, zones, "Integer[1, 6]"]
    - !Block
      Params: [index]
      Body:
        Subnet${index}:
          Type: AWS::EC2::Subnet
          Properties:
            VpcId: !Ref Vpc
            AvailabilityZone: !Select [!Var index, !GetAZs ""]
            CidrBlock: !Call [cidrsubnet, !Call [lookup, cidr], 4, !Var index]

Outputs:
  VpcId:
    Value: !Ref Vpc
