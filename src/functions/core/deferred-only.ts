import { isIP } from "node:net";
import type { Value } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import type { CallSite } from "../frame.js";
import type { Machine } from "../machine.js";
import { type CoreFunctions, optional, required } from "./declare.js";

const DEFERRED = { when: "deferred", grant: "commands" } as const;

const machineOf = ({ frame }: CallSite): Machine => frame.machine as Machine;

function readRequest(address: string, given: ReadonlyMap<string, string>): [URL, Map<string, string>] {
  const url = URL.parse(address);
  if (url === null || !/^https?:$/.test(url.protocol)) throw new CallError("the address must be an http or https URL");
  const headers = new Map(Array.from(given, ([name, value]) => [name.toLowerCase(), value.trim()]));
  if ([...headers].some(([name, value]) => !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t\x20-\x7e]/.test(value))) {
    throw new CallError("a header has a character that HTTP does not allow");
  }
  if (url.username !== "" || url.password !== "") {
    const login = new URLSearchParams(
      `login=${`${url.username}:${url.password}`.replace(/[+&]/g, encodeURIComponent)}`,
    );
    headers.set("authorization", `Basic ${Buffer.from(login.get("login") ?? "").toString("base64")}`);
    [url.username, url.password] = ["", ""];
  }
  return [url, headers];
}

export const DEFERRED_ONLY: CoreFunctions = {
  env: {
    description: "An environment variable. One that is not set gives the default, or else is an error.",
    ...DEFERRED,
    dispatch: [
      {
        params: [required("name", "String[1]"), optional("default", "String")],
        returns: "String",
        async run(name: string, fallback?: string) {
          const value = (await machineOf(this).variable(name)) ?? fallback;
          if (value !== undefined) return value;
          throw new CallError("the variable is not set", {
            detail: name,
            hint: "Set it. For one that is optional and no secret, pass a default after its name.",
          });
        },
      },
    ],
  },

  read_file: {
    description:
      "The whole text of a UTF-8 file anywhere on the machine, with its last line end. strip takes that off.",
    ...DEFERRED,
    dispatch: [
      {
        params: [required("path", "String[1]")],
        returns: "String",
        run(path: string) {
          return machineOf(this).read(path);
        },
      },
    ],
  },

  read_url: {
    description:
      "The text that an http or https address answers to GET. With headers or a login, a redirect is not followed.",
    ...DEFERRED,
    dispatch: [
      {
        params: [required("url", "String[1]"), optional("headers", "Hash[String, String]")],
        returns: "String",
        run(address: string, headers = new Map<string, string>()) {
          return machineOf(this).download(...readRequest(address, headers));
        },
      },
    ],
  },

  resolve: {
    description:
      "The name of an IP address, or the address of a name, IPv4 first. With no argument, the machine's own name.",
    ...DEFERRED,
    dispatch: [
      {
        params: [],
        returns: "String",
        run() {
          return machineOf(this).hostName();
        },
      },
      {
        params: [required("nameOrAddress", "String[1]")],
        returns: "String",
        async run(given: string): Promise<Value> {
          const machine = machineOf(this);
          const found = await (isIP(given) ? machine.nameOf(given) : machine.addressOf(given));
          if (found !== undefined) return found;
          throw new CallError(isIP(given) ? "the address has no name" : "the name has no address", { detail: given });
        },
      },
    ],
  },
};
