// Everything that the visitor can change, and how it is kept in a link and across a reload.

import { TARGETS } from "./targets.js";

/**
 * @import { Settings } from "./run/inputs.js"
 * @typedef {(typeof LANGUAGES)[number]} Language
 * @typedef {{ source: string, target: string, language: Language, settings: Settings }} Draft
 */

const LANGUAGES = /** @type {const} */ (["wgsl", "hlsl", "msl"]);
const STORAGE_KEY = "spirv-group playground";
/** The first keeps each tab's own draft across a reload. The second gives a new tab the latest one. */
const STORES = /** @type {const} */ (["sessionStorage", "localStorage"]);

/** @param {string | undefined} name */
export function languageNamed(name) {
  return LANGUAGES.find((language) => language === name) ?? LANGUAGES[0];
}

/**
 * The language comes last, so that `isComplete` can tell when a link was cut short.
 * @param {Draft} draft
 */
export function encodeDraft({ source, target, language, settings }) {
  return new URLSearchParams({ source, ...settings, target, language }).toString();
}

/** @param {string} text */
export function isComplete(text) {
  const language = new URLSearchParams(text).get("language");
  return LANGUAGES.some((known) => known === language);
}

/**
 * Gives null if the text holds no shader. A target or a language that is unknown becomes the first.
 * @param {string} text
 * @returns {Draft | null}
 */
export function decodeDraft(text) {
  const { source, target, language, ...settings } = Object.fromEntries(new URLSearchParams(text));
  if (source === undefined) return null;
  const [firstTarget] = TARGETS.keys();
  return { source, target: TARGETS.has(target) ? target : firstTarget, language: languageNamed(language), settings };
}

/** @param {Draft} draft */
export function storeDraft(draft) {
  try {
    for (const store of STORES) window[store].setItem(STORAGE_KEY, encodeDraft(draft));
    return true;
  } catch {
    // The browser's settings forbid storage, or it is full.
    return false;
  }
}

export function storedDraft() {
  try {
    const texts = STORES.map((store) => window[store].getItem(STORAGE_KEY));
    return decodeDraft(texts.find((text) => text !== null) ?? "");
  } catch {
    // The browser's settings forbid storage.
    return null;
  }
}
