/** Requests to application.py. */

import { loadFile } from "./file-store.js";
import { settings } from "./page-settings.js";
import { PageError } from "./page-text.js";
import { FIELD_SUFFIXES } from "./url-state.js";

async function encodeUtterances(utterances) {
  const body = new FormData();
  for (const [index, utterance] of utterances.entries()) {
    const suffix = FIELD_SUFFIXES[index];
    const fieldNames = utterance.file ? ["speaker", "tier", "alphabet"] : ["speaker", "text", "rate"];
    for (const name of fieldNames) body.set(name + suffix, utterance[name]);
    if (!utterance.file) continue;
    const content = await loadFile(utterance.file);
    if (!content) throw new PageError("error_file_missing", { name: utterance.name }, index);
    body.set(`textgrid${suffix}`, content, utterance.name || "TextGrid");
  }
  return body;
}

/** Post one or two utterances to "view", "sound" or "download". Return the Response, or throw a PageError. */
export async function postUtterances(endpoint, utterances, signal, options = {}) {
  const body = await encodeUtterances(utterances);
  for (const [name, value] of Object.entries(options)) body.set(name, value);
  const request = { method: "POST", headers: { [settings.pageHeader]: "1" }, body, signal };
  const response = await fetch(`/api/${endpoint}`, request).catch(() => {
    throw new PageError("error_connection");
  });
  if (response.ok) return response;
  const fallback = { key: "error_request", fields: { detail: `${response.status} ${response.statusText}` } };
  const { key, fields, inputIndex } = await response.json().catch(() => fallback);
  throw new PageError(key, fields, inputIndex);
}
