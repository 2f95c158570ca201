// Follows 'The meaning of "public"' in the S3 User Guide: a grant is public unless it is held to fixed values.
import { type Exposure, narrowest, widest } from "../exposure.js";
import { ranges } from "../ranges.js";
import type { Resources } from "../review.js";
import { texts, UNKNOWN } from "../text.js";
import { branches, type Fields, isFields, items } from "../values.js";

export interface Setting {
  readonly resources: Resources;
  readonly isAccessPoint: boolean;
}

/** In lower case, since IAM ignores the case of a key. */
const NARROWING_KEYS = new Set([
  "aws:principalaccount",
  "aws:principalarn",
  "aws:principalorgid",
  "aws:principalorgpaths",
  "aws:principalservicename",
  "aws:sourceaccount",
  "aws:sourcearn",
  "aws:sourceorgid",
  "aws:sourceorgpaths",
  "aws:sourceowner",
  "aws:sourcevpc",
  "aws:sourcevpce",
  "aws:userid",
  "s3:dataaccesspointaccount",
  "s3:dataaccesspointarn",
]);

/** Not negations, `…IfExists` or `ForAllValues:…`, all of which a request without the key satisfies. */
const MATCHING = /^(?:ForAnyValue:)?(StringEquals(?:IgnoreCase)?|StringLike|ArnEquals|ArnLike|IpAddress)$/i;

/** A wildcard or a policy variable. */
const NOT_FIXED = /[*?]|\$\{/;

export function exposureOf(statement: Fields, setting: Setting): Exposure {
  const effects = texts(statement.Effect, setting.resources);
  return narrowest([
    widest(
      effects.map((effect) => (/^allow$/i.test(effect) ? "open" : effect.includes(UNKNOWN) ? "unknown" : "closed")),
    ),
    items(statement.NotPrincipal).length > 0 ? "open" : ofPrincipals(statement.Principal, setting),
    ofRequirements(statement.Condition, (operator, tests) =>
      ofRequirements(tests, (key, values) => ofTest(operator, key.toLowerCase(), values, setting)),
    ),
  ]);
}

function ofPrincipals(principals: unknown, { resources }: Setting): Exposure {
  const ofNames = (kind: string, names: unknown): Exposure[] =>
    items(names)
      .flatMap((name) => texts(name, resources))
      .map((name) => {
        // Anyone can sign in to a provider such as graph.facebook.com.
        if (name.includes("*") || (kind === "Federated" && /^[\w.-]+$/.test(name))) return "open";
        // With any other text around it, an unknown part cannot make the whole a *.
        return name.includes(UNKNOWN) && name.replaceAll(UNKNOWN, "") === "" ? "unknown" : "closed";
      });
  return widest(
    items(principals).flatMap((principal) =>
      isFields(principal)
        ? Object.entries(principal).flatMap(([kind, names]) => ofNames(kind, names))
        : ofNames("AWS", principal),
    ),
  );
}

/** A map whose entries must all hold. */
function ofRequirements(map: unknown, ofEntry: (key: string, value: unknown) => Exposure): Exposure {
  return widest(
    branches(map).map((branch) => {
      if (branch === undefined) return "open";
      return isFields(branch) ? narrowest(Object.entries(branch).map((entry) => ofEntry(...entry))) : "unknown";
    }),
  );
}

function ofTest(operator: string, key: string, values: unknown, { resources, isAccessPoint }: Setting): Exposure {
  const comparison = MATCHING.exec(operator)?.[1]?.toLowerCase();
  if (comparison === undefined || branches(values).includes(undefined)) return "open";
  if (comparison === "ipaddress") {
    if (key !== "aws:sourceip") return "open";
    return widest(items(values).flatMap((value) => ranges(value, resources).map(({ exposure }) => exposure)));
  }
  if (!NARROWING_KEYS.has(key) || (isAccessPoint && key === "s3:dataaccesspointarn")) return "open";
  const compared = items(values).flatMap((value) => texts(value, resources).map((text) => fixedPart(key, text)));
  if (compared.some((text) => NOT_FIXED.test(text))) return "open";
  // StringEquals has no wildcards, so whatever arrives at deploy time is one value.
  return !comparison.startsWith("stringequals") && compared.some((text) => text.includes(UNKNOWN))
    ? "unknown"
    : "closed";
}

/** Less the wildcards that S3 allows: for the sessions of one role, and the access points of one account. */
function fixedPart(key: string, text: string): string {
  if (key === "aws:userid") return text.replace(/:\*$/, "");
  const account = key === "s3:dataaccesspointarn" ? /^arn:(?:[^:]*:){3}([^:]+):accesspoint\//.exec(text) : null;
  return account?.[1] ?? text;
}
