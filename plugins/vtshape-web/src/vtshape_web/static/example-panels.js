/** The chart of phones, the minimal pairs and the examples of the empty page. */

import { replaceText } from "./url-state.js";

// In the narrow layout of page.css the panels are above the result, and can be collapsed.
const narrowLayout = matchMedia("(max-width: 1179px)");

export class ExamplePanels {
  #panelButtons = [...document.querySelectorAll(".panel-buttons button")];
  #panel = null;
  #isCollapsed;

  /** `onSubmit` receives utterances, and `onPanelChange` the name of a panel. */
  constructor(form, { isCollapsed, onSubmit, onPanelChange }) {
    this.#isCollapsed = isCollapsed;
    narrowLayout.addEventListener("change", () => this.#renderPanels());
    for (const button of this.#panelButtons) {
      button.addEventListener("click", () => {
        this.#isCollapsed = narrowLayout.matches && button.getAttribute("aria-expanded") === "true";
        onPanelChange(button.value);
      });
    }
    for (const button of document.querySelectorAll("[data-phone]")) {
      button.addEventListener("click", () => {
        const utterances = form.readUtterances();
        if (document.getElementById("keyboard-mode").checked) form.insertPhone(button.dataset.phone);
        else onSubmit(utterances.with(form.activeIndex, replaceText(utterances[form.activeIndex], button.value)));
      });
    }
    for (const button of document.querySelectorAll("[data-first]")) {
      button.addEventListener("click", () => {
        // Both words get the first speaker and rate, so that only the contrast differs.
        const texts = [button.dataset.first, button.dataset.second].filter(Boolean);
        onSubmit(texts.map((text) => replaceText(form.readUtterances()[0], text)));
      });
    }
  }

  renderState({ panel, utterances }) {
    this.#panel = panel;
    this.#renderPanels();
    const texts = utterances.map((utterance) => utterance.text);
    for (const button of document.querySelectorAll("[data-phone]"))
      button.setAttribute("aria-current", texts.includes(button.value));
    for (const button of document.querySelectorAll(".contrast button")) {
      button.setAttribute("aria-current", button.dataset.first === texts[0] && button.dataset.second === texts[1]);
    }
  }

  #renderPanels() {
    for (const button of this.#panelButtons) {
      const isExpanded = button.value === this.#panel && !(this.#isCollapsed && narrowLayout.matches);
      button.setAttribute("aria-expanded", isExpanded);
      document.getElementById(button.getAttribute("aria-controls")).hidden = !isExpanded;
    }
  }
}
