import { play } from "./playbooks.js";
import { simulated } from "./simulated-aws.js";

export const NETWORK = `Parameters:
  Cidr: { Type: String, Default: 10.0.0.0/16 }
Resources:
  Vpc: { Type: AWS::EC2::VPC, Properties: { CidrBlock: !Ref Cidr, EnableDnsSupport: true } }
Outputs:
  VpcId: { Value: !Ref Vpc }
`;

export const APP = `Parameters:
  Vpc: { Type: String }
Resources:
  Subnet: { Type: AWS::EC2::Subnet, Properties: { VpcId: !Ref Vpc } }
  Alerts: { Type: AWS::SNS::Topic, Properties: { DisplayName: alerts, FifoTopic: false } }
  Jobs: { Type: AWS::SQS::Queue, Properties: { DelaySeconds: 1 } }
Outputs:
  QueueUrl: { Value: !Ref Jobs }
`;

/** `APP` with all that the validator requires, for a test that does not switch it off. */
export const VALID_APP = { "app.yaml": APP.replace("VpcId: !Ref Vpc", "VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24") };

export const TOPIC = "Resources:\n  News: { Type: AWS::SNS::Topic }\n";

export const manifest = (entries) => `Name: Shop\nEnvironments: { test: {}, live: {} }\n${entries}\n`;

/** Listed out of order, so that only the links can give the order. */
export const STACKS = `Stacks:
  app: { Template: app.yaml, Parameters: { Vpc: !Output network.VpcId } }
  network: { Template: network.yaml }`;

export const WEB = "Playbooks:\n  web: { Playbook: site.yml, Vars: { queue: !Output app.QueueUrl } }";

export const shopFiles = (entries = STACKS) => ({
  "kombustion.yaml": manifest(entries),
  "network.yaml": NETWORK,
  "app.yaml": APP,
  "topic.yaml": TOPIC,
  "site.yml": play("- !template { name: Settings, src: queue.hb, dest: queue.txt }"),
  "templates/queue.hb": "{{ queue }}\n",
});

export const shop = (entries, files) => simulated({ ...shopFiles(entries), ...files });

export const PLAN = "plan -e test --no-validate";
export const APPLY = "apply -e test --no-validate --yes";

export const outcomes = ({ stdout }) =>
  Object.fromEntries(JSON.parse(stdout).entries.map(({ name, outcome }) => [name, outcome]));
