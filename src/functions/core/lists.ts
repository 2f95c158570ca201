import { type Container, isContainer, isMapping, isNumeric, type Mapping, type Value } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import { FUNCTION_LIMITS } from "../limits.js";
import { checkItemCount, pastLimit } from "../result-size.js";
import { equalityKey, looseEqualityKey } from "../ruby/equality.js";
import { characterCount, rubyText } from "../ruby/text.js";
import { type CoreFunctions, optional, repeated, required, requiredRepeated } from "./declare.js";
import { itemsOf } from "./iterables.js";
import { textToBoolean } from "./text.js";
import { undefAsText } from "./undef.js";

const isGiven = (value: Value): boolean => value !== null && value !== "";

function flatten(values: Value[], flat: Value[] = []): Value[] {
  for (const value of values) {
    if (Array.isArray(value)) flatten(value, flat);
    else checkItemCount(flat.push(value));
  }
  return flat;
}

function concat(...parts: Value[]): Value[] {
  checkItemCount(parts.reduce<number>((count, part) => count + (Array.isArray(part) ? part.length : 1), 0));
  return parts.flatMap(undefAsText);
}

/** A list stands for its items, and a map for its pairs. */
const listed = (value: Value): Value[] => (isContainer(value) ? itemsOf(value) : [undefAsText(value)]);

function deleteFromText(text: string, unwanted: string | string[] | null): string {
  const pieces = listed(unwanted) as string[];
  // Each piece needs its own pass, since one removal can bring another piece together.
  const mostSearched = FUNCTION_LIMITS.items * 16;
  if (pieces.length * text.length > mostSearched) throw pastLimit("the search would pass", mostSearched, "characters");
  return pieces.reduce((rest, piece) => (piece === "" ? rest : rest.replaceAll(piece, "")), text);
}

const sizeOf = (value: Container | string): number =>
  typeof value === "string" ? characterCount(value) : isMapping(value) ? value.size : value.length;

export const LIST_FUNCTIONS: CoreFunctions = {
  concat: {
    description:
      "Adds to the end of a list the items of further lists, and any other values as they are. A null argument is added as empty text: concat([a], [b], c) gives [a, b, c].",
    reads: "outline",
    dispatch: [{ params: [required("list", "Array"), requiredRepeated("more", "Any")], returns: "Array", run: concat }],
  },

  delete: {
    description:
      "Removes every occurrence of an item from a list, a key from a map, or a piece from text. A list as the second argument removes each of its items: delete([a, b, a], a) gives [b].",
    reads: "outline",
    dispatch: [
      {
        params: [required("list", "Array"), required("items", "Any")],
        returns: "Array",
        run(list: Value[], items: Value) {
          const unwanted = new Set(listed(items).map(looseEqualityKey));
          return list.filter((item) => !unwanted.has(looseEqualityKey(item)));
        },
      },
      {
        params: [required("map", "Hash"), required("keys", "Any")],
        returns: "Hash",
        run(map: Mapping, keys: Value) {
          const rest = new Map(map);
          for (const key of listed(keys)) if (typeof key === "string" || isNumeric(key)) rest.delete(rubyText(key));
          return rest;
        },
      },
      {
        params: [required("text", "String"), required("pieces", "Optional[Variant[String, Array[String]]]")],
        returns: "String",
        run: deleteFromText,
      },
    ],
  },

  empty: {
    description:
      "Whether a list, map or text has nothing in it. Null is empty, and a number is not: empty([]) gives true.",
    reads: "outline",
    dispatch: [
      {
        params: [required("value", "Optional[Variant[Collection, String, Numeric]]")],
        returns: "Boolean",
        run: (value: Value) => (isContainer(value) ? sizeOf(value) === 0 : !isGiven(value)),
      },
    ],
  },

  flatten: {
    description:
      "Makes one list of its arguments, with lists at any depth replaced by their items: flatten([a, [b]], c) gives [a, b, c].",
    reads: "outline",
    dispatch: [{ params: [repeated("values", "Any")], returns: "Array", run: (...values: Value[]) => flatten(values) }],
  },

  length: {
    description: "Counts the items of a list, the keys of a map or the characters of text: length([a, b]) gives 2.",
    reads: "outline",
    dispatch: [{ params: [required("value", "Variant[Collection, String]")], returns: "Integer", run: sizeOf }],
  },

  member: {
    description: "Whether a list has an item, or every item of a second list: member([a, b], b) gives true.",
    reads: "outline",
    dispatch: [
      {
        params: [required("list", "Array"), required("items", "Optional[Variant[String, Integer, Array[Any, 1]]]")],
        returns: "Boolean",
        run(list: Value[], items: Value) {
          const present = new Set(list.map(equalityKey));
          return listed(items).every((item) => present.has(equalityKey(item)));
        },
      },
    ],
  },

  pick: {
    description:
      'Gives the first argument that is neither null nor empty text, and fails if there is none: pick("", b) gives b.',
    reads: "outline",
    dispatch: [
      {
        params: [requiredRepeated("values", "Any")],
        returns: "NotUndef",
        run(...values: Value[]) {
          const picked = values.find(isGiven);
          if (picked !== undefined) return picked;
          throw new CallError("every argument is null or empty text", {
            hint: "Add a last resort, or use pick_default.",
          });
        },
      },
    ],
  },

  pick_default: {
    description:
      'Gives the first argument that is neither null nor empty text, or empty text if there is none: pick_default(null, "") gives "".',
    reads: "outline",
    dispatch: [
      {
        params: [requiredRepeated("values", "Any")],
        returns: "NotUndef",
        run: (...values: Value[]) => values.find(isGiven) ?? "",
      },
    ],
  },

  zip: {
    description:
      "Pairs each item of a list with the item at the same place in a second list, or with null. If the third argument is true, the result is flattened: zip([a, b], [1, 2]) gives [[a, 1], [b, 2]].",
    reads: "outline",
    dispatch: [
      {
        params: [
          required("first", "Array"),
          required("second", "Array"),
          optional("flatten", "Optional[Variant[Boolean, String]]"),
        ],
        returns: "Array",
        run(first: Value[], second: Value[], flattens: boolean | string | null = false) {
          const pairs = first.map((item, at) => [item, second[at] ?? null]);
          return textToBoolean(flattens) ? flatten(pairs) : pairs;
        },
      },
    ],
  },
};
