import { MASK } from "../documents/secret-mask.js";
import { childMapping, type Mapping } from "../documents/value.js";
import { deployedResources } from "../templates/deployed-resources.js";
import { referencesIn } from "../templates/references.js";
import type { Connection } from "./aws/connection.js";
import { type DeployedStack, readTemplateAndSecrets } from "./deployed.js";
import type { StackEvent } from "./model.js";
import { SecretFlow, shownId } from "./secret-flow.js";
import { noEchoNames, type Secrets } from "./secrets.js";

// Reasons that CloudFormation writes itself. They never quote a property, so they are safe to show.
const OWN_REASON =
  /^(Resource (creation|update|deletion) cancelled|Embedded stack \S+ was not successfully \w+: The following resource\(s\) failed to \w+: \[[\w, ]*\]\. ?)$/;
const ERROR_CODE = /\b(HandlerErrorCode|Error Code|Status Code): \w+/g;

/** What this run knows of the template and parameters that the operation was started with. */
interface SentValues {
  /** The template that was sent, if it differs from the deployed one. */
  readonly template?: Mapping;
  /** The `NoEcho` parameters whose values this run has, and can therefore mask. */
  readonly known: ReadonlySet<string>;
}

/**
 * Keeps secrets out of stack events. An AWS service may quote a value that it refused, so a failure's reason is
 * withheld if it could hold a secret that this run cannot mask.
 */
export class EventSecrets {
  #deployed: Promise<Mapping | undefined> | undefined;
  #flow: SecretFlow | undefined;

  constructor(
    private readonly aws: Connection,
    /** Undefined for a stack that is being created. */
    private readonly stack: DeployedStack | undefined,
    private readonly secrets: Secrets,
    private readonly sent: SentValues = { known: new Set() },
  ) {}

  /** Masks one event. `isEarlier` marks an event that concerns the previous parameter values, as in a rollback. */
  async screen(event: StackEvent, isEarlier = false): Promise<StackEvent> {
    const { reason, status, isStack, within, logicalId, physicalId } = event;
    const template = this.sent.template ?? (await this.#readDeployed());
    this.#flow ??= template && new SecretFlow({ template, children: new Map() });
    const mayQuote = reason !== undefined && !isStack && status.endsWith("_FAILED") && !OWN_REASON.test(reason);
    const flow = within.length === 0 ? this.#flow : undefined;
    return {
      ...event,
      reason: mayQuote
        ? await this.screenReason(reason, within[0] ?? logicalId, isEarlier)
        : reason && this.secrets.mask(reason),
      physicalId: isStack ? physicalId : physicalId && shownId(physicalId, logicalId, flow, this.secrets),
    };
  }

  async screenReason(reason: string, logicalId: string, isEarlier = false): Promise<string> {
    const unknown = (await this.#secretsOf(logicalId)).filter(
      (name) => (isEarlier || !this.sent.known.has(name)) && !this.secrets.isQuotedIn(reason, name),
    );
    if (unknown.length === 0) return this.secrets.mask(reason);
    const codes = reason.match(ERROR_CODE)?.map((code) => `${code}, `) ?? [];
    const flags = unknown.map((name) => `--param ${name}=…`).join(" ");
    return `(${codes.join("")}withheld, as it may quote a NoEcho value; pass ${flags} to kombustion events, or see the AWS console)`;
  }

  async #secretsOf(logicalId: string): Promise<string[]> {
    const templates = [this.sent.template, await this.#readDeployed()].filter((one) => one !== undefined);
    const masked = [...(this.stack?.parameters ?? [])].flatMap(([name, value]) => (value === MASK ? [name] : []));
    const all = new Set([...masked, ...templates.flatMap(noEchoNames)]);
    if (all.size === 0) return [];
    const definitions = templates.flatMap((one) => deployedResources(one).get(logicalId) ?? []);
    // A resource with no known definition may use any secret. A transform made it, or its template cannot be read.
    if (definitions.length === 0) return [...all];
    const globals = templates.map((one) => childMapping(one, "Globals"));
    return [...new Set(referencesIn([...definitions, ...globals]).values())].filter((name) => all.has(name));
  }

  #readDeployed(): Promise<Mapping | undefined> {
    this.#deployed ??= this.stack
      ? readTemplateAndSecrets(this.aws, this.stack, this.secrets)
      : Promise.resolve(undefined);
    return this.#deployed;
  }
}
