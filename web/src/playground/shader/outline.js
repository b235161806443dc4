// Splits WGSL into its top-level declarations, and finds which of them name which others.
// It checks nothing, and takes any text: the linker reports the errors.

/**
 * @typedef {object} Declaration
 * @property {string} keyword Such as `fn`, `var`, `override` or `enable`.
 * @property {string} name
 * @property {string} attributes The text before the keyword.
 * @property {string[]} space The words in a variable's angle brackets, such as `storage` and `read_write`.
 * @property {string} rest The text after the name.
 * @property {string} text
 */

const TOKEN = /[\p{XID_Start}_]\p{XID_Continue}*|\d[\w.]*|\S/gu;
const HEAD = /^(\w+)\s*(?:<([^>]*)>)?\s*(\p{XID_Continue}*)(.*)$/su;
const KEYWORDS = new Set("alias const const_assert diagnostic enable fn override requires struct var".split(" "));
/** These keywords are followed by something other than a name that they declare. */
const NAMELESS = new Set(["const_assert", "diagnostic", "enable", "requires"]);

/**
 * Replaces each comment with a space. Block comments nest in WGSL.
 * @param {string} source
 */
function withoutComments(source) {
  const outsideComment = /\/\/.*|\/\*/g;
  const insideComment = /\/\*|\*\//g;
  let kept = "";
  let position = 0;
  let depth = 0;
  for (;;) {
    const pattern = depth === 0 ? outsideComment : insideComment;
    pattern.lastIndex = position;
    const match = pattern.exec(source);
    if (!match) return depth === 0 ? kept + source.slice(position) : kept;
    if (depth === 0) kept += `${source.slice(position, match.index)} `;
    if (match[0] === "/*") depth++;
    if (match[0] === "*/") depth--;
    position = pattern.lastIndex;
  }
}

/**
 * @param {string} text
 * @returns {Declaration[]} One declaration, or none if the text has no keyword.
 */
function readDeclaration(text) {
  const tokens = [...text.matchAll(TOKEN)];
  const first = tokens.find(([word], at) => KEYWORDS.has(word) && tokens[at - 1]?.[0] !== "@");
  const head = first && HEAD.exec(text.slice(first.index));
  if (!first || !head) return [];
  const [, keyword, space = "", name, rest] = head;
  const attributes = text.slice(0, first.index);
  return [{ keyword, name, attributes, space: space.match(/\w+/g) ?? [], rest, text }];
}

/** @param {string} source */
export function outline(source) {
  const text = withoutComments(source);
  const declarations = [];
  let start = 0;
  let depth = 0;
  for (const { 0: mark, index } of text.matchAll(/[{};]/g)) {
    if (mark === "{") depth++;
    if (mark === "}") depth--;
    if (depth !== 0) continue;
    declarations.push(...readDeclaration(text.slice(start, index + 1).trim()));
    start = index + 1;
  }
  return declarations;
}

/**
 * The words of some text that may name a declaration. A member after a dot does not, and nor does
 * a member or a parameter that is being declared before a colon.
 * @param {string} text
 */
export function wordsOf(text) {
  const tokens = text.match(TOKEN) ?? [];
  return tokens.filter((_, at) => tokens[at - 1] !== "." && tokens[at + 1] !== ":");
}

/**
 * The declarations that some text names, directly or through others, in their source's order.
 * A local name that hides a declaration also counts, so this may give too many, but never too few.
 * @param {Declaration[]} declarations
 * @param {string} text
 */
export function reachedFrom(declarations, text) {
  const named = declarations.filter(({ keyword }) => !NAMELESS.has(keyword));
  const byName = new Map(named.map((declaration) => [declaration.name, declaration]));
  const words = new Set(wordsOf(text));
  // A set's iterator also visits the words that are added along the way.
  for (const word of words) {
    for (const further of wordsOf(byName.get(word)?.text ?? "")) words.add(further);
  }
  return named.filter(({ name }) => words.has(name));
}

/** @param {Declaration[]} declarations */
export function computeEntryPoints(declarations) {
  return declarations.filter(({ keyword, attributes }) => keyword === "fn" && /@\s*compute\b/.test(attributes));
}

/**
 * The names in every `enable` directive.
 * @param {Declaration[]} declarations
 */
export function enabledExtensions(declarations) {
  const directives = declarations.filter(({ keyword }) => keyword === "enable");
  return directives.flatMap(({ name, rest }) => [name, ...(rest.match(/\w+/g) ?? [])]);
}
