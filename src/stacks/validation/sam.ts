// What the AWS::Serverless transform will do to a template, as far as validation needs to know.
import { asIntrinsic } from "../../documents/intrinsics.js";
import { rewriteEntries, withEntry } from "../../documents/rewrite.js";
import { child, childMapping, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { declaredTransforms } from "../transforms.js";

const PREFIX = "AWS::Serverless::";
const HASH = "[0-9a-f]{10}";

/** A property of a resource, or of `Globals` if the resource lacks it. */
type Properties = (name: string) => Value | undefined;

export const usesSam = (template: Mapping): boolean =>
  declaredTransforms(template).includes("AWS::Serverless-2016-10-31");

/** Patterns for the logical IDs that SAM generates, and for its references such as `Function.Alias`. */
export function samNames(template: Mapping): string[] {
  if (!usesSam(template)) return [];
  const resources = [...childMapping(template, "Resources")].filter(([id]) => /^\w+$/.test(id));
  const generated = resources.flatMap(([id, resource]) => [
    ...namesOf(id, kindOf(resource), propertiesOf(template, resource)),
    ...[...childMapping(resource, "Connectors").keys()].flatMap((key) => connectorNames(id + plain(key))),
  ]);
  const events = resources.flatMap(([, resource]) => [
    ...childMapping(child(resource, "Properties"), "Events").values(),
  ]);
  const implicitApi = (id: string, kind: string, key: string, defaults: Record<string, string>): string[] => {
    if (!events.some((event) => child(event, "Type") === kind && !child(child(event, "Properties"), key))) return [];
    const globals = childMapping(template.get("Globals"), kind);
    return [id, ...namesOf(id, kind, (name) => globals.get(name) ?? defaults[name])];
  };
  return [
    ...generated,
    ...implicitApi("ServerlessRestApi", "Api", "RestApiId", { StageName: "Prod" }),
    ...implicitApi("ServerlessHttpApi", "HttpApi", "ApiId", {}),
  ];
}

/**
 * SAM demands an alias only for a `DeploymentPreference` that is enabled. The validator demands it for any, and then
 * checks nothing else, so a function whose preference is disabled is given an alias here.
 */
export function withAliasesAssumed(template: Mapping): Mapping {
  if (!usesSam(template) || !isMapping(template.get("Resources"))) return template;
  const resources = rewriteEntries(childMapping(template, "Resources"), (resource) => {
    const get = propertiesOf(template, resource);
    const preference = get("DeploymentPreference");
    if (kindOf(resource) !== "Function" || preference === undefined || get("AutoPublishAlias")) return resource;
    if (!asIntrinsic(preference) && String(child(preference, "Enabled") ?? true).toLowerCase() === "true")
      return resource;
    const properties = withEntry(childMapping(resource, "Properties"), "AutoPublishAlias", "live");
    return withEntry(resource as Mapping, "Properties", properties);
  });
  return withEntry(template, "Resources", resources);
}

function kindOf(resource: Value): string | undefined {
  const type = String(child(resource, "Type"));
  return type.startsWith(PREFIX) ? type.slice(PREFIX.length) : undefined;
}

function propertiesOf(template: Mapping, resource: Value): Properties {
  const globals = childMapping(template.get("Globals"), kindOf(resource) ?? "");
  return (name) => {
    const [shared, own] = [globals.get(name), child(child(resource, "Properties"), name)];
    const merges = isMapping(shared) && isMapping(own) && !asIntrinsic(shared) && !asIntrinsic(own);
    return (merges ? new Map([...shared, ...own]) : (own ?? shared)) ?? undefined;
  };
}

function namesOf(id: string, kind: string | undefined, get: Properties): string[] {
  switch (kind) {
    case undefined:
    case "Application":
    case "SimpleTable":
      return [];
    case "Function":
      return [...runnableNames(id, get), ...functionNames(id, get)];
    case "StateMachine":
      return runnableNames(id, get);
    case "Api":
      return restApiNames(id, get);
    case "HttpApi":
      return httpApiNames(id, get);
    case "LayerVersion":
      return [id + HASH];
    case "Connector":
      return connectorNames(id);
    case "WebSocketApi":
      return [`${id}.+`, ...httpApiNames(id, get)];
    default:
      // Such as GraphQLApi, whose many parts all start with its own name.
      return [`${id}.+`];
  }
}

/** What functions and state machines have in common. */
function runnableNames(id: string, get: Properties): string[] {
  const [role, alias, events] = [get("Role"), get("AutoPublishAlias"), get("Events")];
  const aliasName = typeof alias === "string" ? plain(alias.replaceAll("-", "D").replaceAll("_", "U")) : ".+";
  return [
    ...when(role === undefined || child(role, "Fn::If") || child(role, "Ref") === "AWS::NoValue", `${id}Role`),
    ...when(alias, `${id}Alias${aliasName}`, `${id}Version(${HASH})?`, `${id}\\.(Alias|Version)`),
    ...[...(isMapping(events) ? events : [])].flatMap(([key, event]) => eventNames(id, plain(key), event)),
  ];
}

function functionNames(id: string, get: Properties): string[] {
  return [
    ...when(get("FunctionUrlConfig"), `${id}(Url|UrlPublicPermissions|URLInvokeAllowPublicAccess)`),
    ...when(
      get("DeploymentPreference"),
      `${id}DeploymentGroup`,
      "ServerlessDeploymentApplication",
      "CodeDeployServiceRole",
    ),
    ...when(
      get("EventInvokeConfig"),
      `${id}EventInvokeConfig(On(Success|Failure)(Queue|Topic))?`,
      `${id}\\.Destination(Queue|Topic)`,
    ),
  ];
}

function eventNames(id: string, key: string, event: Value): string[] {
  const properties = child(event, "Properties");
  const chosen = [
    child(child(properties, "DeadLetterConfig"), "QueueLogicalId"),
    child(child(properties, "SqsSubscription"), "QueuePolicyLogicalId"),
  ];
  return [
    `${id}${key}(Permission.*|Role|Queue|QueuePolicy|EventSourceMapping)?`,
    ...when(child(event, "Type") === "Cognito", `${id}CognitoPermission`),
    ...chosen.flatMap((name) => (typeof name === "string" ? [plain(name)] : [])),
  ];
}

function restApiNames(id: string, get: Properties): string[] {
  const auth = get("Auth");
  return [
    ...apiNames(id, get),
    `${id}(Deployment${HASH}|\\.Deployment)`,
    ...when(get("Domain"), `${id}.*BasePathMapping`, `DomainNameAccessAssociation${HASH}`),
    ...when(asIntrinsic(auth) ?? child(auth, "UsagePlan"), `(${id}\\.?|Serverless)(UsagePlan|UsagePlanKey|ApiKey)`),
  ];
}

function httpApiNames(id: string, get: Properties): string[] {
  const stage = get("StageName") ?? "$default";
  return [
    ...apiNames(id, get),
    ...when(stage === "$default" || typeof stage !== "string", `${id}ApiGatewayDefaultStage`),
    ...when(get("Domain"), `${id}.*ApiMapping`),
  ];
}

function apiNames(id: string, get: Properties): string[] {
  const stage = get("StageName");
  const isPlain = typeof stage === "string" && stage === plain(stage);
  return [
    `${id}\\.Stage`,
    ...when(stage, isPlain ? `${id}${stage}Stage` : `${id}Stage(${HASH})?`),
    // AWS::LanguageExtensions may put a parameter's value there first.
    ...when(asIntrinsic(stage), `${id}.+Stage`),
    ...when(get("Auth"), `${id}.+AuthorizerPermission`),
    ...when(get("Domain"), `${id}\\.DomainName(V2)?`, `(ApiGatewayDomainName(V2)?|RecordSetGroup)${HASH}`),
  ];
}

function connectorNames(id: string): string[] {
  return [`${id}((Topic|Queue)?Policy|.*LambdaPermission)(Destination\\d+)?`];
}

const when = (isSet: unknown, ...patterns: string[]): string[] => (isSet ? patterns : []);

const plain = (text: string): string => text.replace(/[^A-Za-z0-9]/g, "");
