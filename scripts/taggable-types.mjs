// Writes the policy plugin's table of how each resource type takes tags, from AWS's published resource schemas.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

const TABLE = new URL("../plugins/policy/src/tags/types.json", import.meta.url);

// The schemas give these only in prose: the ResourceType under which a type's own tags go in TagSpecifications.
const SPECIFIED_AS = {
  "AWS::EC2::CapacityReservation": "capacity-reservation",
  "AWS::EC2::CapacityReservationFleet": "capacity-reservation-fleet",
  "AWS::EC2::ClientVpnEndpoint": "client-vpn-endpoint",
  "AWS::EC2::EC2Fleet": "fleet",
  "AWS::EC2::LaunchTemplate": "launch-template",
  "AWS::WorkspacesInstances::Volume": "volume",
};

// Types whose own tags are below the top level. Elsewhere, nested tags are for something that the resource launches.
const NESTED = { "AWS::DynamoDB::GlobalTable": "Replicas" };

const [folder] = process.argv.slice(2);
if (folder === undefined) {
  console.error("Usage: node scripts/taggable-types.mjs FOLDER, where FOLDER is the package @aws-cdk/aws-service-spec");
  process.exit(1);
}
const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const { schema } = JSON.parse(gunzipSync(readFileSync(join(folder, "db.json.gz"))));
const definitions = new Map(schema.typeDefinition.entities.map((definition) => [definition.$id, definition]));
const fieldsOf = (type) => (type?.type === "ref" ? definitions.get(type.reference.$ref).properties : {});

/** The path to the tags inside a property, and their shape. */
function locate(path, type) {
  if (type.type === "map" || type.type === "json") return [path, "map"];
  const item = fieldsOf(type.element);
  if (item.PropagateAtLaunch) return [path, "propagated"];
  if (type.element?.type === "tag" || (item.Key && item.Value)) return [path, "list"];
  if (item.Tags) return locate(`${path}.*.Tags`, item.Tags.type);
  if (fieldsOf(type).Items) return locate(`${path}.Items`, fieldsOf(type).Items.type);
  throw new Error(`${path} has tags of an unknown shape: ${JSON.stringify(type)}`);
}

function replaces(resource, property) {
  // SAM's specification calls every property immutable, whatever the resources that it makes allow.
  if (resource.cloudFormationTransform) return false;
  const { causesReplacement = "no" } = resource.properties[property];
  return (
    causesReplacement !== "no" || (resource.additionalReplacementProperties ?? []).some(([top]) => top === property)
  );
}

/** `none`, or `PATH SHAPE`, followed by `fixed` if a change to the tags may replace something. */
function describe(resource) {
  const { cloudFormationType: type, properties, tagInformation } = resource;
  if (properties.TagSpecifications && !tagInformation) {
    if (!SPECIFIED_AS[type]) throw new Error(`Add the ResourceType of ${type} to SPECIFIED_AS.`);
    // A launch template is not replaced, but a new version of it replaces the instances that follow the latest.
    return `TagSpecifications specification:${SPECIFIED_AS[type]} fixed`;
  }
  const property = tagInformation?.tagPropertyName ?? NESTED[type] ?? "Tags";
  if (!properties[property]) return "none";
  return [...locate(property, properties[property].type), ...(replaces(resource, property) ? ["fixed"] : [])].join(" ");
}

const resources = schema.resource.entities
  .filter(({ cloudFormationType }) => cloudFormationType.startsWith("AWS::"))
  .sort((left, right) => (left.cloudFormationType < right.cloudFormationType ? -1 : 1));
const services = {};
for (const resource of resources) {
  const [, service, type] = resource.cloudFormationType.split("::");
  const description = describe(resource);
  services[service] ??= {};
  services[service][description] = `${services[service][description] ?? ""} ${type}`.trim();
}
const table = {
  generatedBy: "scripts/taggable-types.mjs",
  source: `${name} ${version}`,
  credit: `Derived from data by Amazon Web Services, under ${license}`,
  services,
};
writeFileSync(TABLE, `${JSON.stringify(table, null, 2)}\n`);
console.log(`${resources.length} types, ${resources.filter((one) => describe(one) !== "none").length} taggable`);
