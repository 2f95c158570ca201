import { afterCharacter } from "./text.js";

/** Ruby does not give a sigma its final form at the end of a word. */
export function downcase(text: string): string {
  return text.replaceAll("Σ", "σ").toLowerCase();
}

export function capitalize(text: string): string {
  const second = afterCharacter(text, 0);
  return titleCase(text.slice(0, second)) + downcase(text.slice(second));
}

const IOTA_SUBSCRIPT = "\u0345";

/** JavaScript has no title case. It differs from upper case for digraphs, ligatures, Georgian and some Greek. */
function titleCase(character: string): string {
  const digraph = ["ǅ", "ǈ", "ǋ", "ǲ"].find((title) => title.toLowerCase() === character.toLowerCase());
  if (digraph !== undefined) return digraph;
  if (/\p{Script=Georgian}/u.test(character) && /[\u10d0-\u10ff\u1c90-\u1cbf]/.test(character))
    return character.toLowerCase();
  const decomposed = character.normalize("NFD");
  if (decomposed.length > 1 && decomposed.endsWith(IOTA_SUBSCRIPT)) {
    const letter = decomposed.slice(0, -1).normalize("NFC").toUpperCase();
    const composed = (letter + IOTA_SUBSCRIPT).normalize("NFC");
    return composed.length === 1 ? composed : letter + IOTA_SUBSCRIPT;
  }
  return character.toUpperCase().replace(/(?<=\p{Lu}).+/u, downcase);
}
