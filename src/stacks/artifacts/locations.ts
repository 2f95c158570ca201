import { mapping, type Value } from "../../documents/value.js";

/** A property that may hold a local path in place of an S3 location. */
export interface ArtifactProperty {
  /** The path under `Properties`. A `*` stands for any key. */
  readonly path: readonly string[];
  /**
   * A folder is always zipped. `zip` zips even a single file, and so does `code`, which Lambda runs. A `template` is a
   * nested stack's, and a `snippet` is for AWS::Include.
   */
  readonly content: "code" | "zip" | "file" | "template" | "stack-set" | "snippet";
  /** The keys for bucket and object, where the location is a map and not an `s3://` address. */
  readonly keys?: readonly [bucket: string, key: string];
}

const PLAIN = ["Bucket", "Key"] as const;
const PREFIXED = ["S3Bucket", "S3Key"] as const;

const property = (
  path: string,
  content: ArtifactProperty["content"],
  keys?: ArtifactProperty["keys"],
): ArtifactProperty => ({
  path: path.split("."),
  content,
  keys,
});

const APPSYNC = ["RequestMappingTemplateS3Location", "ResponseMappingTemplateS3Location", "CodeS3Location"].map(
  (name) => property(name, "file"),
);

const GRAPHQL = ["SchemaUri", "Functions.*.CodeUri", "Resolvers.*.*.CodeUri"].map((name) => property(name, "file"));

/** The artifact properties under the template's `Metadata`. */
export const METADATA_PROPERTIES = ["LicenseUrl", "ReadmeUrl"].map((name) =>
  property(`AWS::ServerlessRepo::Application.${name}`, "file"),
);

export const ARTIFACT_PROPERTIES = new Map<unknown, readonly ArtifactProperty[]>([
  ["AWS::ApiGateway::RestApi", [property("BodyS3Location", "file", PLAIN)]],
  ["AWS::ApiGatewayV2::Api", [property("BodyS3Location", "file", PLAIN)]],
  ["AWS::AppSync::FunctionConfiguration", APPSYNC],
  ["AWS::AppSync::GraphQLSchema", [property("DefinitionS3Location", "file")]],
  ["AWS::AppSync::Resolver", APPSYNC],
  ["AWS::CloudFormation::ModuleVersion", [property("ModulePackage", "file")]],
  ["AWS::CloudFormation::ResourceVersion", [property("SchemaHandlerPackage", "file")]],
  ["AWS::CloudFormation::Stack", [property("TemplateURL", "template")]],
  ["AWS::CloudFormation::StackSet", [property("TemplateURL", "stack-set")]],
  ["AWS::CodeCommit::Repository", [property("Code.S3", "zip", PLAIN)]],
  ["AWS::ElasticBeanstalk::ApplicationVersion", [property("SourceBundle", "file", PREFIXED)]],
  ["AWS::Glue::Job", [property("Command.ScriptLocation", "file")]],
  ["AWS::Lambda::Function", [property("Code", "code", PREFIXED)]],
  ["AWS::Lambda::LayerVersion", [property("Content", "code", PREFIXED)]],
  ["AWS::Serverless::Api", [property("DefinitionUri", "file")]],
  ["AWS::Serverless::Application", [property("Location", "template")]],
  ["AWS::Serverless::Function", [property("CodeUri", "code")]],
  ["AWS::Serverless::GraphQLApi", GRAPHQL],
  ["AWS::Serverless::HttpApi", [property("DefinitionUri", "file")]],
  ["AWS::Serverless::LayerVersion", [property("ContentUri", "code")]],
  ["AWS::Serverless::StateMachine", [property("DefinitionUri", "file", PLAIN)]],
  ["AWS::StepFunctions::StateMachine", [property("DefinitionS3Location", "file", PLAIN)]],
]);

export interface Bucket {
  readonly name: string;
  readonly region: string;
  /** The domain of the region's partition. A placeholder bucket needs none. */
  readonly dnsSuffix?: string;
}

export function isLocalPath(value: Value | undefined): value is string {
  return typeof value === "string" && !/^([a-z][a-z0-9+.-]*:\/\/|arn:|\{\{resolve:)/i.test(value);
}

export function templateUrl({ name, region, dnsSuffix = "amazonaws.com" }: Bucket, key: string): string {
  return `https://s3.${region}.${dnsSuffix}/${name}/${key}`;
}

export function locationOf(bucket: Bucket, key: string, { content, keys }: Omit<ArtifactProperty, "path">): Value {
  if (content === "template" || content === "stack-set") return templateUrl(bucket, key);
  return keys === undefined ? `s3://${bucket.name}/${key}` : mapping({ [keys[0]]: bucket.name, [keys[1]]: key });
}
