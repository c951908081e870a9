/** Element construction and translation. No text is ever parsed as HTML. */

/**
 * Create an element. `selector` is "tag.class.class". The properties `textKey` and `labelKey` are keys of
 * the translations, for the text and for the accessible name. Other properties are assigned as they are.
 */
export function createElement(selector, { textKey, labelKey, ...properties } = {}, ...children) {
  const [tagName, ...classNames] = selector.split(".");
  const element = Object.assign(document.createElement(tagName), properties);
  element.classList.add(...classNames);
  if (textKey) element.dataset.textKey = textKey;
  if (labelKey) element.dataset.labelKey = labelKey;
  element.append(...children.filter(Boolean));
  return element;
}

/** Set the text of an element, unless it is unchanged. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Create a labelled checkbox. Its state is the `control` property of the result. */
export function createCheckbox(name, textKey, checked, onChange) {
  const input = createElement("input", { type: "checkbox", name, checked, autocomplete: "off" });
  input.addEventListener("change", () => onChange(input.checked));
  return createElement("label.toggle", {}, input, createElement("span", { textKey }));
}

/** Create a menu. `options` holds the properties of each option element. */
export function createMenu(name, labelKey, options, onChange) {
  const items = options.map((properties) => createElement("option", properties));
  const menu = createElement("select", { name, labelKey, autocomplete: "off" }, ...items);
  menu.addEventListener("change", () => onChange(menu.value));
  return menu;
}

/** The current language and notation. */
export class Locale {
  #translations;

  constructor(translations, language, notation) {
    this.#translations = translations;
    this.language = language;
    this.notation = notation;
  }

  translate(key, fields = {}) {
    return this.#translations[key][this.language].replace(/\{(\w+)\}/g, (_, name) => fields[name]);
  }

  formatNumber(value, decimalCount) {
    const text = decimalCount === undefined ? String(Number(value.toFixed(3))) : value.toFixed(decimalCount);
    return this.language === "fr" ? text.replace(".", ",") : text;
  }

  /** Return the label of a phone in the current notation, or the label of a word. */
  formatInterval(interval) {
    return interval.label ?? interval[this.notation];
  }

  /** Update every element under `root` that was created with `textKey` or `labelKey`. */
  translateElements(root) {
    root.lang = this.language;
    for (const element of root.querySelectorAll("[data-text-key]")) {
      setText(element, this.translate(element.dataset.textKey));
    }
    for (const element of root.querySelectorAll("[data-label-key]")) {
      const label = this.translate(element.dataset.labelKey);
      element.setAttribute("aria-label", label);
      if (element.matches("[type=search]")) element.placeholder = label;
      else if (element.matches("button, select")) element.title = label;
    }
  }
}
