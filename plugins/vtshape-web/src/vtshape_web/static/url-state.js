/**
 * Conversion between the state of the page and the query string.
 *
 * A state is { utterances, language, notation, panel, playerSettings }. It has one or two utterances with the
 * fields of DEFAULT_UTTERANCE. Their values are not checked here, so that the server reports an invalid one.
 */

import { settings } from "./page-settings.js";
import { LANGUAGES } from "./page-text.js";

export const FIELD_SUFFIXES = ["", "2"];
export const DEFAULT_UTTERANCE = Object.freeze({
  text: "",
  speaker: settings.defaultSpeaker,
  rate: "1",
  file: "", // the key of a TextGrid in file-store.js
  name: "", // its file name
  tier: "",
  alphabet: "",
});

// The player's settings, as [name in the player, name in the URL, allowed values].
const PLAYER_SETTINGS = [
  ["speed", "speed", [1, 0.5, 0.25, 0.1]],
  ["isMuted", "mute", [true, false]],
  ["showsNames", "names", [true, false]],
  ["showsSchematic", "air", [true, false]],
  ["showsCharts", "charts", [true, false]],
];

function parsePlayerSettings(parameters) {
  const entries = PLAYER_SETTINGS.map(([name, key, values]) => [
    name,
    values.find((value) => String(value) === parameters.get(key)),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function parseState(queryString) {
  const parameters = new URLSearchParams(queryString);
  const parseUtterance = (suffix) =>
    Object.fromEntries(
      Object.entries(DEFAULT_UTTERANCE).map(([name, value]) => [name, parameters.get(name + suffix) ?? value]),
    );
  const hasSecond = parameters.has("text2") || parameters.has("file2");
  const preferredLanguages = [parameters.get("lang"), ...navigator.languages.map((tag) => tag.slice(0, 2)), "en"];
  return {
    utterances: FIELD_SUFFIXES.slice(0, hasSecond ? 2 : 1).map(parseUtterance),
    language: preferredLanguages.find((language) => LANGUAGES.includes(language)),
    notation: parameters.get("notation") === "sampa" ? "sampa" : "ipa",
    panel: parameters.get("panel") === "pairs" ? "pairs" : "phones",
    playerSettings: parsePlayerSettings(parameters),
  };
}

export function formatState({ utterances, language, notation, panel, playerSettings }) {
  const parameters = new URLSearchParams();
  utterances.forEach((utterance, index) => {
    for (const [name, value] of Object.entries(utterance)) {
      const marksEmptySecond = index === 1 && name === "text" && !utterance.file;
      if (value !== DEFAULT_UTTERANCE[name] || marksEmptySecond) parameters.set(name + FIELD_SUFFIXES[index], value);
    }
  });
  parameters.set("lang", language);
  if (notation !== "ipa") parameters.set("notation", notation);
  if (panel !== "phones") parameters.set("panel", panel);
  for (const [name, key] of PLAYER_SETTINGS) {
    if (name in playerSettings) parameters.set(key, playerSettings[name]);
  }
  return `?${parameters}`;
}

export function hasContent(utterance) {
  return Boolean(utterance.file || utterance.text.trim());
}

/** Return a copy of `utterance` with `text` in place of its text or file. */
export function replaceText({ speaker, rate }, text) {
  return { ...DEFAULT_UTTERANCE, speaker, rate, text };
}

/** Return the text, or the file name without its suffix. */
export function formatTitle(utterance) {
  return utterance.file ? utterance.name.replace(/\.\w+$/, "") : utterance.text.trim();
}
