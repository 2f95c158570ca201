import ipaddr from "ipaddr.js";
import { type Numeral, numberOf } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import { wholePart } from "../ruby/numbers.js";
import { excerpt } from "../ruby/text.js";
import { type CoreFunctions, required } from "./declare.js";

function addressBytes(address: string): number[] | undefined {
  if (/^\d+(\.\d+){3}$/.test(address)) {
    // Decimal even with a leading zero, as in Terraform, where ipaddr.js would read octal.
    const octets = address.split(".").map(Number);
    return octets.every((octet) => octet <= 255) ? octets : undefined;
  }
  const [, head, dotted] = /^([\da-f:]*:)([\d.]*\.\d+)$/i.exec(address) ?? [];
  if (dotted !== undefined) {
    // ipaddr.js would take ::1.2.3.4 for ::ffff:1.2.3.4.
    const [start, end] = [addressBytes(`${head}0:0`), addressBytes(dotted)];
    return start && end && [...start.slice(0, -4), ...end];
  }
  return /^[\da-f:]+$/i.test(address) && ipaddr.IPv6.isValid(address)
    ? ipaddr.IPv6.parse(address).toByteArray()
    : undefined;
}

function readPrefix(prefix: string): { bytes: number[]; length: number } {
  const [, address = "", length] = /^([^/]{1,64})\/(\d+)$/.exec(prefix) ?? [];
  const bytes = addressBytes(address);
  if (bytes !== undefined && Number(length) <= bytes.length * 8) return { bytes, length: Number(length) };
  throw new CallError("the prefix is not in CIDR notation", {
    detail: excerpt(prefix),
    hint: "Write an address and a length, as in 10.0.0.0/16 or fd00::/56.",
  });
}

function cidrsubnet(prefix: string, newbits: number | Numeral, netnum: number | Numeral): string {
  const { bytes, length } = readPrefix(prefix);
  const bits = bytes.length * 8;
  const added = numberOf(newbits);
  if (length + added > bits) {
    throw new CallError("newbits makes the prefix longer than the address", {
      detail: `/${length} leaves ${bits - length} bits`,
    });
  }
  const subnets = 1n << BigInt(added);
  const subnet = wholePart(netnum);
  if (subnet >= subnets) {
    throw new CallError("netnum does not fit in newbits", {
      detail: `the highest is ${subnets - 1n}`,
      hint: "Raise newbits.",
    });
  }
  const network = bytes.reduce((sum, byte) => (sum << 8n) + BigInt(byte), 0n) >> BigInt(bits - length);
  const address = (network * subnets + subnet) << BigInt(bits - length - added);
  const result = bytes.map((_, at) => Number((address >> BigInt(bits - 8 * (at + 1))) & 0xffn));
  return `${ipaddr.fromByteArray(result)}/${length + added}`;
}

export const NETWORK_FUNCTIONS: CoreFunctions = {
  cidrsubnet: {
    description:
      "Divides an IPv4 or IPv6 prefix into subnets that are newbits longer, and gives the one numbered netnum, counting from 0: cidrsubnet(10.0.0.0/16, 8, 2) gives 10.0.2.0/24.",
    dispatch: [
      {
        params: [required("prefix", "String"), required("newbits", "Integer[0]"), required("netnum", "Integer[0]")],
        returns: "String",
        run: cidrsubnet,
      },
    ],
  },
};
