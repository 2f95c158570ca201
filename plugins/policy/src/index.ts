import { definePlugin } from "kombustion/plugin-api";
import { noPublicBuckets } from "./buckets/step.js";
import { noOpenIngress } from "./ingress/step.js";
import { keepData } from "./keep-data.js";
import { tag } from "./tags/step.js";

const CHANGING_EXAMPLE = `Resources:
  Uploads:
    Type: AWS::S3::Bucket
  Scratch:
    Type: AWS::SQS::Queue
Pipeline:
  - Step: tags
    Function: kombustion::policy::tag
    Input:
      Tags: { Team: shop, Stack: !Ref AWS::StackName }
  - Step: data
    Function: kombustion::policy::keep_data
    Input: { Except: [Scratch] }
`;

const REFUSING_EXAMPLE = `Resources:
  Uploads:
    Type: AWS::S3::Bucket
  Web:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTPS from anywhere
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0 }
Pipeline:
  - Step: buckets
    Function: kombustion::policy::no_public_buckets
  - Step: ingress
    Function: kombustion::policy::no_open_ingress
    Input: { AllowedPorts: [443] }
`;

export default definePlugin({
  prefix: "Kombustion::Policy",
  description: "Pipeline steps that tag resources, keep data, and refuse public buckets and open ingress.",
  examples: [CHANGING_EXAMPLE, REFUSING_EXAMPLE],
  steps: { tag, keep_data: keepData, no_public_buckets: noPublicBuckets, no_open_ingress: noOpenIngress },
});
