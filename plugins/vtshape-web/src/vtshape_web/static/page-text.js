/** Translation of the page, and its messages. No text is ever parsed as HTML. */

import { settings } from "./page-settings.js";

export const LANGUAGES = ["en", "fr"];

/** An error with a translated message. `fields.detail` is displayed after it, untranslated. */
export class PageError extends Error {
  constructor(key, fields = {}, inputIndex = null) {
    super(key);
    Object.assign(this, { key, fields, inputIndex });
  }
}

export function translateText(key, fields = {}) {
  const template = settings.translations[key][document.documentElement.lang];
  return template.replace(/\{(\w+)\}/g, (_, name) => fields[name]);
}

/** Give an element a text that follows the language of the page, and return the element. */
export function setTranslatedText(element, key, fields = {}) {
  Object.assign(element.dataset, { text: key, fields: JSON.stringify(fields) });
  element.textContent = translateText(key, fields);
  return element;
}

export function setPageLanguage(language) {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-text]")) {
    element.textContent = translateText(element.dataset.text, JSON.parse(element.dataset.fields ?? "{}"));
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", translateText(element.dataset.label));
  }
  for (const name of ["placeholder", "title"]) {
    for (const element of document.querySelectorAll(`[data-${name}]`))
      element[name] = translateText(element.dataset[name]);
  }
  for (const button of document.querySelectorAll("[data-phone]"))
    button.title = translateText("phone_example", button.dataset);
}

/** Create a message box of the class "error" or "warning". */
export function createMessage(className, key, fields) {
  const box = Object.assign(document.createElement("div"), { className: `message ${className}` });
  box.append(setTranslatedText(document.createElement("strong"), key, fields));
  if (fields.detail) box.append(Object.assign(document.createElement("p"), { lang: "en", textContent: fields.detail }));
  return box;
}

/** Create the message box for any exception. */
export function createErrorMessage(error) {
  if (error instanceof PageError) return createMessage("error", error.key, error.fields);
  return createMessage("error", "error_internal", { detail: String(error) });
}
